// Draws the charts and the lanes for a span of time.

const GUTTER = 230;
const LANE = 16;
const MAX_LANES = 600;
const INK = { text: "#dde2ea", faint: "#98a2b3", grid: "#2a313b", heard: "#5aa9e6", unheard: "#ff7b6b", mark: "#f2c14e", music: "#b48cf2" };
const GROUP_INK = { global: "#3cc8d8", level: "#e6cf4f", hint: "#5fcf80", partial: "#f2994a", music: "#5b7ff2", demand: "#f2b8e6", streams: "#98a2b3" };

const size = (bytes) => (bytes >= 2 ** 20 ? `${(bytes / 2 ** 20).toFixed(1)} MiB` : `${Math.round(bytes / 1024)} KiB`);

function surface(canvas, height) {
  const width = canvas.clientWidth;
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  const box = (ink, x, y, across, down) => ((pen.fillStyle = ink), pen.fillRect(x, y, across, down));
  const write = (ink, text, x, y, align = "left") => ((pen.fillStyle = ink), (pen.textAlign = align), pen.fillText(text, x, y));
  return { pen, width, box, write };
}

/** A lane has `spans`: a start, a length or -1, and a reason or 0, in milliseconds. It may have a text for each. */
function buildLanes(data) {
  const lanes = new Map();
  const lane = (name, ink) => lanes.get(name) ?? lanes.set(name, { name, ink, spans: [], texts: [] }).get(name);
  const close = ({ spans }, time) => spans.at(-2) === -1 && (spans[spans.length - 2] = time - spans.at(-3));
  const add = (to, time, length, text, reason = 0) => (to.spans.push(time, length, reason), to.texts.push(text));
  for (const [seconds, kind, text, hint, refs, song] of data.events) {
    const time = Math.round(seconds * 1000);
    if (kind === "music") {
      close(lane("music", INK.music), time);
      if (song) add(lane("music"), time, -1, text);
    } else if (hint) {
      const held = lane(`hint ${hint}`, GROUP_INK.hint);
      if (refs === 0) close(held, time);
      else if (held.spans.at(-2) !== -1) add(held, time, -1, text);
    } else {
      const name = { trigger: "triggers", emit: "events", script_error: "errors", error: "errors" }[kind] ?? "levels and zones";
      add(lane(name, name === "errors" ? INK.unheard : INK.mark), time, 0, text);
    }
  }
  const sorted = [...lanes.values()].sort((a, b) => a.name.localeCompare(b.name));
  return [...sorted, ...data.lanes.map(([name, spans]) => ({ name, spans, ink: INK.heard }))];
}

function drawCharts(canvas, data, { from, to }) {
  const { pen, width, box, write } = surface(canvas, 300);
  const across = Math.max(1, width - GUTTER);
  const timeAt = (x) => from + ((to - from) * x) / across;
  const step = [0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 30, 60, 300, 3600].find((step) => (step * across) / (to - from) > 60) ?? 7200;
  for (let mark = Math.ceil(from / step); mark * step <= to; mark++) {
    const x = GUTTER + ((mark * step - from) / (to - from)) * across;
    box(INK.grid, x, 16, 1, 284);
    const label = `${+(mark * step).toFixed(2)} s`;
    if (x + 3 + pen.measureText(label).width <= width) write(INK.faint, label, x + 3, 8);
  }
  const groups = [...data.groups, "streams"];
  const used = (row) => row.slice(0, groups.length).reduce((sum, bytes) => sum + bytes);
  const most = (pick) => data.rows.reduce((most, row) => Math.max(most, pick(row)), -Infinity);
  const [peak, budget] = [most(used), most((row) => row[groups.length])];
  // The budget is drawn to scale once the cache is within sight of it.
  const ceiling = peak > budget / 8 ? budget : peak * 1.25 || 1;
  const [top, bottom] = [most((row) => row.at(-4)) + 5, -most((row) => -row.at(-3)) - 5];
  const labels = [
    ["Waveform", "peak, to full scale"],
    ["Loudness", "momentary, -60 to 0 LUFS"],
    ["Cache", `peak ${size(peak)} of ${size(budget)} (${((100 * peak) / budget).toFixed(1)}%)`],
    ["HDR window", `${Math.round(bottom + 5)} to ${Math.round(top - 5)} dB`],
  ];
  labels.forEach(([name, scale], row) => {
    box(INK.grid, 0, 19 + 70 * row, width, 1);
    write(INK.text, name, 0, 45 + 70 * row);
    write(INK.faint, scale, 0, 62 + 70 * row);
  });
  const highest = (values, rate, x) => {
    let best = -Infinity;
    const first = Math.floor(timeAt(x) * rate);
    for (let at = first; at < Math.min(values.length, Math.max(first + 1, timeAt(x + 1) * rate)); at++) best = Math.max(best, values[at]);
    return best;
  };
  for (let x = 0; x < across; x++) {
    const wave = 0.032 * highest(data.audio.peaks, 100, x);
    box(INK.heard, GUTTER + x, 55 - wave, 1, Math.max(0.5, 2 * wave));
    const loud = Math.max(0, 64 * (1 + highest(data.audio.loudness, 10, x) / 60));
    box(INK.music, GUTTER + x, 158 - loud, 1, loud);
    const row = data.rows[Math.min(data.rows.length - 1, Math.floor(timeAt(x) * 10))];
    let floor = 228;
    groups.forEach((group, at) => box(GROUP_INK[group], GUTTER + x, (floor -= (64 * row[at]) / ceiling), 1, (64 * row[at]) / ceiling));
    if (ceiling === budget && x % 8 < 4) box(INK.text, GUTTER + x, 228 - (64 * row[groups.length]) / ceiling, 1, 1);
    const level = (decibels) => 298 - (64 * (decibels - bottom)) / (top - bottom);
    box("#5fcf8066", GUTTER + x, level(row.at(-4)), 1, level(row.at(-3)) - level(row.at(-4)));
  }
}

/** Spans are counted into pixels first, so that a million of them cost no more drawing than a few. */
function drawLanes(canvas, lanes, { from, to }) {
  const { width, box, write } = surface(canvas, LANE * lanes.length);
  const across = Math.max(1, Math.floor(width - GUTTER));
  const scale = across / (1000 * (to - from));
  lanes.forEach(({ name, spans, ink }, row) => {
    const y = LANE * row;
    box(INK.grid, 0, y, width, 1);
    write(INK.text, name.length > 34 ? `…${name.slice(-33)}` : name, 0, y + LANE / 2 + 1);
    const edges = [new Int32Array(across + 1), new Int32Array(across + 1)];
    for (let at = 0; at < spans.length; at += 3) {
      const left = (spans[at] - 1000 * from) * scale;
      const right = spans[at + 1] < 0 ? across : left + Math.max(2, spans[at + 1] * scale - 1);
      if (right <= 0 || left >= across) continue;
      edges[+!!spans[at + 2]][Math.max(0, Math.floor(left))]++;
      edges[+!!spans[at + 2]][Math.min(across, Math.ceil(right))]--;
    }
    edges.forEach((steps, unheard) => {
      for (let x = 0, depth = 0, began = 0; x <= across; x++) {
        if (depth === 0) began = x;
        if (depth > 0 && depth + steps[x] === 0) box(unheard ? INK.unheard : ink, GUTTER + began, y + (unheard ? 11 : 3), x - began, unheard ? 4 : 8);
        depth += steps[x];
      }
    });
  });
}

/** What lies in a lane within `slack` seconds of a time. */
function describe(data, { name, spans, texts }, time, slack) {
  const lines = [];
  for (let at = 0; at < spans.length; at += 3) {
    const [start, length] = [spans[at] / 1000, spans[at + 1] < 0 ? Infinity : spans[at + 1] / 1000];
    if (start - slack > time || start + length + slack < time) continue;
    const outcome = spans[at + 2] ? `not heard: ${data.reasons[spans[at + 2] - 1]}` : "heard";
    lines.push(`${start.toFixed(2)} s  ${texts?.[at / 3] ?? outcome}`);
  }
  return [name, ...lines.slice(0, 6), ...(lines.length > 6 ? [`and ${lines.length - 6} more`] : [])].join("\n");
}
