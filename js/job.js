// The calls into WebAssembly, whose other side is binding.c.
// It uses nothing that an audio worklet lacks, such as TextDecoder.

export const FACT = Object.fromEntries(
  ["sampleRate", "hopLength", "bins", "floatsPerBin", "layout", "passes", "keepsChannels", "channels", "capacity",
   "inputValues", "input", "written", "given", "used", "frames", "realFrames", "done", "warnings", "intermediateBins",
   "holdsClips",
  ].map((name, index) => [name, index]),
);
const CODES = ["", "argument", "config", "state", "memory", "capacity", "sample", "io", "format", "damaged", "cancelled",
               "unsupported"];
export const LAYOUTS = ["bins-frames", "frames-bins"];
const TEXT_BYTES = 256;

export class MelstreamError extends Error {
  constructor(code, message) {
    super(message);
    this.name = "MelstreamError";
    this.code = code;
  }
}

// One instance of the WebAssembly module. Its texts are ASCII.
export class Core {
  #floats = new Float32Array();

  constructor(instance) {
    this.calls = instance.exports;
    this.calls._initialize();
    // For what the caller drops without closing.
    this.dropped = globalThis.FinalizationRegistry && new FinalizationRegistry(this.calls.destroy);
  }

  // Growing the memory empties the old view.
  get floats() {
    if (!this.#floats.length) this.#floats = new Float32Array(this.calls.memory.buffer);
    return this.#floats;
  }

  read(address) {
    const bytes = new Uint8Array(this.calls.memory.buffer, address);
    return address ? String.fromCharCode(...bytes.subarray(0, bytes.indexOf(0))) : "";
  }

  write(slot, value) {
    const text = String(value).replace(/[^ -~]/g, "?");
    if (text.length >= TEXT_BYTES) throw new MelstreamError("config", `"${text.slice(0, 40)}..." is too long`);
    const address = this.calls.text(slot);
    new Uint8Array(this.calls.memory.buffer).set([...text, "\0"].map((letter) => letter.charCodeAt(0)), address);
    return address;
  }

  check(failed) {
    if (failed) throw new MelstreamError(CODES[this.calls.status()], this.read(this.calls.message()));
  }

  list(textAt, fields) {
    const entries = [];
    for (let i = 0; textAt(i, 0); i++)
      entries.push(Object.fromEntries(fields.map((field, which) => [field, this.read(textAt(i, which))])));
    return entries;
  }
}

// By name, since an object from another frame or worker is no instance of this one's classes.
export function kindOf(object) {
  return object?.[Symbol.toStringTag];
}

function wholeNumber(name, value) {
  if (!Number.isInteger(value) || value < 1 || value >= 2 ** 31)
    throw new MelstreamError("argument", `${name} is ${value}, but must be a positive whole number`);
  return value;
}

// A workspace. Each step adds what it wrote to a list of blocks, each a dense array with its number of frames.
export class Job {
  #core;
  #address;
  #inputChannels;

  constructor(core, preset, options) {
    const { calls } = core;
    core.check(calls.use_preset(core.write(0, preset)));
    for (const [name, value] of Object.entries(options))
      if (value !== undefined) core.check(calls.set_option(core.write(0, name), core.write(1, value)));
    this.#core = core;
    this.#address = calls.create();
    core.check(!this.#address);
    core.dropped?.register(this, this.#address, this);
  }

  close() {
    if (!this.#address) return;
    this.#core.dropped?.unregister(this);
    this.#core.calls.destroy(this.#address);
    this.#address = 0;
  }

  fact(which) {
    if (!this.#address) throw new MelstreamError("state", "it has been closed");
    return this.#core.calls.fact(this.#address, which);
  }

  reset(clip, isWhole) {
    if (typeof clip !== "object") throw new MelstreamError("argument", "describe the clip as { sampleRate, channels }");
    const ownRate = this.fact(FACT.sampleRate);
    const { sampleRate = ownRate, channels = 1, ...others } = clip ?? {};
    const [unknown] = Object.keys(others);
    if (unknown) throw new MelstreamError("argument", `a clip has a sampleRate and channels, but no ${unknown}`);
    this.#inputChannels = wholeNumber("channels", channels);
    this.#core.check(this.#core.calls.reset(this.#address, wholeNumber("sampleRate", sampleRate), channels, isWhole));
  }

  #step(status, bins, blocks, address = this.fact(FACT.written)) {
    this.#core.check(status);
    const frames = this.fact(FACT.frames);
    if (!frames) return;
    const start = address / 4;
    const count = frames * this.fact(bins) * this.fact(FACT.floatsPerBin) * this.fact(FACT.channels);
    blocks.push({ frames, data: this.#core.floats.slice(start, start + count) });
  }

  get #pushedBins() {
    return this.fact(FACT.passes) ? FACT.intermediateBins : FACT.bins;
  }

  #fill(address, values) {
    this.#core.floats.set(values, address / 4);
    if (kindOf(values) === "Int16Array") this.#core.calls.scale(address, values.length);
  }

  #count(samples) {
    if (!["Float32Array", "Int16Array"].includes(kindOf(samples)))
      throw new MelstreamError("argument", "the samples must be a Float32Array or an Int16Array");
    const channels = this.#inputChannels;
    if (samples.length % channels)
      throw new MelstreamError("argument", `${samples.length} values do not divide among ${channels} channels`);
    return samples.length / channels;
  }

  push(samples) {
    const count = this.#count(samples);
    const channels = this.#inputChannels;
    const most = Math.floor(this.fact(FACT.inputValues) / channels);
    const blocks = [];
    for (let at = 0; at < count; at += most) {
      const end = Math.min(most, count - at);
      this.#fill(this.fact(FACT.input), samples.subarray(at * channels, (at + end) * channels));
      let first = 0;
      do {
        this.#step(this.#core.calls.push(this.#address, first, end), this.#pushedBins, blocks);
        first += this.fact(FACT.used);
      } while (first < end || this.fact(FACT.frames) === this.fact(FACT.capacity));
    }
    return blocks;
  }

  finish(blocks = []) {
    const bins = this.#pushedBins;
    do this.#step(this.#core.calls.finish(this.#address), bins, blocks);
    while (!this.fact(FACT.done));
    return blocks;
  }

  // Applies the clip-wide steps, if there are any.
  #finalize(intermediate) {
    const passes = this.fact(FACT.passes);
    const blocks = [];
    for (let pass = 0; pass < passes; pass++) {
      for (const { data, frames } of intermediate) {
        this.#fill(this.fact(FACT.given), data);
        for (let first = 0; first < frames; first += this.fact(FACT.used))
          this.#step(this.#core.calls.finalize(this.#address, first, frames), FACT.bins, blocks);
      }
      do this.#step(this.#core.calls.finalize(this.#address, 0, 0), FACT.bins, blocks);
      while (!this.fact(FACT.done));
    }
    return passes ? blocks : intermediate;
  }

  transform(samples) {
    if (!this.fact(FACT.holdsClips)) return this.#finalize(this.finish(this.push(samples)));
    const { calls } = this.#core;
    const count = this.#count(samples);
    const held = calls.hold(this.#address, count);
    this.#core.check(!held);
    try {
      const blocks = [];
      this.#fill(held, samples);
      this.#step(calls.transform(this.#address, held, count), FACT.bins, blocks, held + 4 * samples.length);
      return blocks;
    } finally {
      calls.release(held);
    }
  }

  // Joins final blocks along time.
  features(blocks) {
    const frames = blocks.reduce((sum, block) => sum + block.frames, 0);
    const [bins, floats, channels] = [this.fact(FACT.bins), this.fact(FACT.floatsPerBin), this.fact(FACT.channels)];
    const byBins = LAYOUTS[this.fact(FACT.layout)] === "bins-frames";
    const shape = byBins ? [bins, frames] : [frames, bins];
    if (this.fact(FACT.keepsChannels)) shape.unshift(channels);
    if (floats > 1) shape.push(floats);
    if (blocks.length === 1) return { data: blocks[0].data, shape, frames };

    const data = new Float32Array(channels * bins * frames * floats);
    const rows = byBins ? channels * bins : channels;
    let at = 0;
    for (const block of blocks) {
      const length = block.data.length / rows;
      for (let row = 0; row < rows; row++)
        data.set(block.data.subarray(row * length, (row + 1) * length), (row * data.length) / rows + at);
      at += length;
    }
    return { data, shape, frames };
  }
}
