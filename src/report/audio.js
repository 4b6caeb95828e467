// Turns the page's sound into a WAV file for the player.

/** Each 36-byte block is a first sample, a step's index, and 63 codes of four bits. */
function decodeIma(bytes, frames, steps) {
  const out = new Int16Array(Math.ceil(frames / 64) * 64);
  for (let at = 0, frame = 0; frame < frames; at += 36) {
    let sample = ((bytes[at] | (bytes[at + 1] << 8)) << 16) >> 16;
    let index = bytes[at + 2];
    out[frame++] = sample;
    for (let nibble = 0; nibble < 63; nibble++) {
      const code = (bytes[at + 4 + (nibble >> 1)] >> ((nibble & 1) * 4)) & 15;
      const step = steps[index];
      const change = (step >> 3) + (code & 1 && step >> 2) + (code & 2 && step >> 1) + (code & 4 && step);
      sample = Math.max(-32768, Math.min(32767, code & 8 ? sample - change : sample + change));
      index = Math.max(0, Math.min(88, index + (code & 4 ? 2 * (code & 3) + 2 : -1)));
      out[frame++] = sample;
    }
  }
  return out;
}

function wavFile(base64, { codec, frames, steps }) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const samples = new Int16Array(2 * frames);
  for (const side of [0, 1]) {
    const half = bytes.slice((side * bytes.length) / 2, ((side + 1) * bytes.length) / 2);
    const plane = codec === "ima" ? decodeIma(half, frames, steps) : new Int16Array(half.buffer);
    for (let frame = 0; frame < frames; frame++) samples[2 * frame + side] = plane[frame];
  }
  const words = (...values) => new Uint32Array(values);
  const format = words(16, 1 | (2 << 16), 48000, 192000, 4 | (16 << 16));
  const parts = ["RIFF", words(36 + 4 * frames), "WAVEfmt ", format, "data", words(4 * frames), samples];
  return new Blob(parts, { type: "audio/wav" });
}
