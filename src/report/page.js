// Fills the page in. A run's own words only ever become text nodes.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const player = $("player");
const allLanes = buildLanes(data);
const whole = Math.max(data.seconds, 0.01);
const MAX_ROWS = 300;
let lanes = [];
let view = { from: 0, to: whole };

const ADVICE = {
  out_of_range: "It was beyond its radius, or for another player.",
  voice_limit: "Louder voices, or those of higher priority, had all the channels.",
  below_window: "Louder sounds had raised the HDR window over it.",
  scoped_out: "Its patch had just played something like it.",
  slot_busy: "Its slot was in use, and it had no_override.",
  vetoed: "A sound.intercept function returned false.",
  not_cached: "Its file was not cached, or sound was off.",
  no_room: "Its file did not fit in the cache's budget.",
  not_found: "There is no such file, sample or patch.",
  too_late: "Its file did not load before its deadline.",
  unloaded: "Its file was unloaded first.",
  failed: "Its file or patch has an error.",
  replaced: "Another sound took its place before it started.",
  stopped: "It was stopped before it started.",
};

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function legend(id, inks) {
  for (const [name, ink] of Object.entries(inks)) {
    const swatch = element("i");
    swatch.style.background = ink;
    $(id).append(swatch, name);
  }
}

const matches = (text, search) => search.value.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));

function show(from, to) {
  const span = Math.min(whole, Math.max(0.05, to - from));
  from = Math.max(0, Math.min(whole - span, from));
  view = { from, to: from + span };
  $("range").textContent = `${view.from.toFixed(2)} to ${view.to.toFixed(2)} s`;
  lanes = allLanes.filter((lane) => matches(lane.name, $("lane-search")));
  if (lanes.length > MAX_LANES) $("range").append(`, the first ${MAX_LANES} of ${lanes.length} lanes`);
  lanes = lanes.slice(0, MAX_LANES);
  drawLanes($("lanes"), lanes, view);
  // The charts are as wide as the lanes beside their scroll bar.
  $("charts").style.width = `${$("lanes").clientWidth}px`;
  drawCharts($("charts"), data, view);
  follow();
}

function zoom(factor, about = (view.from + view.to) / 2) {
  show(about - (about - view.from) * factor, about + (view.to - about) * factor);
}

function follow() {
  const x = ((player.currentTime - view.from) / (view.to - view.from)) * ($("lanes").clientWidth - GUTTER);
  for (const cursor of document.querySelectorAll(".cursor")) cursor.style.left = `${x < 0 ? -9 : GUTTER + x}px`;
  drawMap();
}

const MAP_INK = { zone: "#5b7ff2", trigger: "#f2c14e", wall: "#98a2b3", actor: "#5fcf80", listener: "#ffffff", "not heard": INK.unheard };
const path = data.rows.map((row) => row.slice(-2));
let missed = [];

function drawMap() {
  const { pen, width, box, write } = surface($("map"), 380);
  const reach = data.marks.flatMap(({ points, radius }) => points.flatMap(([x, y]) => [[x - radius, y - radius], [x + radius, y + radius]]));
  const all = [...path, ...reach, ...missed];
  const [[west, east], [south, north]] = [0, 1].map((axis) => [Math.min, Math.max].map((pick) => all.reduce((best, point) => pick(best, point[axis]), all[0][axis])));
  const scale = Math.min((width - 60) / (east - west || 1), 350 / (north - south || 1));
  const place = ([x, y]) => [width / 2 + (x - (west + east) / 2) * scale, 190 - (y - (south + north) / 2) * scale];
  const trace = (ink, points, closed) => {
    pen.beginPath();
    points.forEach((point) => pen.lineTo(...place(point)));
    if (closed) pen.closePath();
    pen.strokeStyle = ink;
    pen.stroke();
  };
  const dot = (ink, point, side) => box(ink, ...place(point).map((at) => at - side / 2), side, side);
  missed.forEach((point) => dot(INK.unheard, point, 3));
  for (const { kind, name, points, radius } of data.marks) {
    trace(MAP_INK[kind], points, true);
    pen.beginPath();
    pen.arc(...place(points[0]), radius * scale, 0, 2 * Math.PI);
    pen.stroke();
    if (kind === "actor") dot(MAP_INK.actor, points[0], 5);
    if (data.marks.length < 60) write(MAP_INK[kind], name, place(points[0])[0] + 6, place(points[0])[1] - 8);
  }
  trace("#ffffff88", path);
  dot("#fff", path[Math.min(path.length - 1, Math.floor(player.currentTime * 10))], 7);
  write(INK.faint, `${(width / scale).toPrecision(3)} units across`, 0, 372);
}

function listUnheard() {
  const found = data.unheard.filter((row) => matches([row.sound, row.asked, row.reason, row.place].join(" "), $("search")));
  found.sort((a, b) => b.count - a.count);
  missed = found.flatMap((row) => row.places).slice(0, 5000);
  const total = found.reduce((sum, row) => sum + row.count, 0);
  $("found").textContent = `${total.toLocaleString("en")} plays${found.length > MAX_ROWS ? `; the first ${MAX_ROWS} of ${found.length} rows` : ""}`;
  const rows = found.slice(0, MAX_ROWS).map(({ sound, asked, reason, place, count, times }) => {
    const jumps = [...new Set(times)].slice(0, 3).map((time) => {
      const jump = element("button", `${time.toFixed(2)} s`);
      jump.onclick = () => ((player.currentTime = Math.max(0, time - 0.2)), show(time - 1, time + 1), scrollTo(0, 0));
      return jump;
    });
    const number = element("td", count.toLocaleString("en"));
    number.className = "number";
    const noted = (text, note) => element("td", text, element("small", note ?? ""));
    return element("tr", noted(sound, asked), noted(reason, ADVICE[reason]), element("td", place ?? ""), number, element("td", ...jumps));
  });
  $("unheard").replaceChildren(...rows);
  drawMap();
}

for (const canvas of [$("charts"), $("lanes")]) {
  const perPixel = () => (view.to - view.from) / (canvas.clientWidth - GUTTER);
  const timeOf = (event) => view.from + (event.offsetX - GUTTER) * perPixel();
  let dragged = 0;
  canvas.onwheel = (event) => event.ctrlKey && (event.preventDefault(), zoom(event.deltaY > 0 ? 1.4 : 1 / 1.4, timeOf(event)));
  canvas.onpointerdown = () => (dragged = 0);
  canvas.onclick = (event) => dragged < 4 && (player.currentTime = Math.max(0, timeOf(event)));
  canvas.onpointerleave = () => ($("tip").hidden = true);
  canvas.onpointermove = (event) => {
    if (event.buttons) {
      dragged += Math.abs(event.movementX);
      show(view.from - event.movementX * perPixel(), view.to - event.movementX * perPixel());
    }
    const lane = canvas.id === "lanes" && lanes[Math.floor(event.offsetY / LANE)];
    $("tip").hidden = !lane;
    $("tip").textContent = lane ? describe(data, lane, timeOf(event), 2 * perPixel()) : "";
    Object.assign($("tip").style, { left: `${Math.min(event.clientX + 14, innerWidth - 320)}px`, top: `${event.clientY + 14}px` });
  };
}

document.title = `${data.title}: Hark report`;
$("title").textContent = data.title;
const plays = data.lanes.reduce((sum, [, spans]) => sum + spans.length / 3, 0);
const unheard = data.unheard.reduce((sum, row) => sum + row.count, 0);
const peak = data.audio.peaks.reduce((most, peak) => Math.max(most, peak), 0);
$("summary").textContent = [
  `${data.seconds.toFixed(2)} s`,
  data.audio.lufs === null ? "silent" : `${data.audio.lufs.toFixed(1)} LUFS, peak ${(20 * Math.log10(peak / 1000)).toFixed(1)} dBFS`,
  `${plays.toLocaleString("en")} plays, ${unheard.toLocaleString("en")} not heard`,
  ...(data.audio.codec === "ima" ? ["the sound here is compressed"] : []),
].join(" · ");
$("problems").append(...data.problems.slice(0, MAX_ROWS).map((problem) => element("li", problem)));
legend("legend", { ...GROUP_INK, "voice heard": INK.heard, "not heard": INK.unheard });
legend("map-legend", MAP_INK);
$("zoom-in").onclick = () => zoom(0.5);
$("zoom-out").onclick = () => zoom(2);
$("zoom-all").onclick = () => show(0, whole);
$("lane-search").oninput = onresize = () => zoom(1);
$("search").oninput = listUnheard;
player.ontimeupdate = follow;
listUnheard();
show(0, whole);
setTimeout(() => (player.src = URL.createObjectURL(wavFile($("sound").textContent, data.audio))));
