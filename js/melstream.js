// melstream's core as WebAssembly. melstream.d.ts documents the interface.
import { Core, FACT, Job, kindOf, LAYOUTS, MelstreamError } from "./job.js";

export { MelstreamError };

const WARN_CUT = 1;
const WASI_NOT_SUPPORTED = 52;

function isCut(job) {
  return Boolean(job.fact(FACT.warnings) & WARN_CUT);
}

class Stream {
  #job;
  #clip;
  #hasFailed = false;

  constructor(job, clip) {
    this.#job = job;
    this.#clip = typeof clip === "object" ? { ...clip } : clip;
    try {
      this.reset();
    } catch (error) {
      job.close();
      throw error;
    }
  }

  // A push that fails midway has lost frames, so the stream must not go on as if it had not.
  #run(step) {
    if (this.#hasFailed) throw new MelstreamError("state", "the stream has failed: reset it");
    try {
      return { ...this.#job.features(step()), cut: isCut(this.#job) };
    } catch (error) {
      this.#hasFailed = error.code === "sample";
      throw error;
    }
  }

  push(samples) {
    return this.#run(() => this.#job.push(samples));
  }

  finish() {
    return this.#run(() => this.#job.finish());
  }

  reset() {
    this.#job.reset(this.#clip, false);
    this.#hasFailed = false;
  }

  close() {
    this.#job.close();
  }
}

class Extractor {
  #newJob;
  #job;

  constructor(newJob) {
    this.#newJob = newJob;
    this.#job = newJob();
    this.sampleRate = this.#job.fact(FACT.sampleRate);
    this.hopLength = this.#job.fact(FACT.hopLength);
    this.bins = this.#job.fact(FACT.bins);
    this.layout = LAYOUTS[this.#job.fact(FACT.layout)];
  }

  transform(samples, clip = {}) {
    const job = this.#job;
    job.reset(clip, true);
    const features = job.features(job.transform(samples));
    return { ...features, realFrames: job.fact(FACT.realFrames), cut: isCut(job) };
  }

  stream(clip = {}) {
    return new Stream(this.#newJob(), clip);
  }

  close() {
    this.#job.close();
  }
}

async function read(url) {
  if (String(url).startsWith("file:") && globalThis.process?.versions?.node) {
    const { readFile } = await import("node:fs/promises");
    return readFile(new URL(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.arrayBuffer();
}

async function compile(source) {
  if (kindOf(source) === "WebAssembly.Module") return source;
  if (ArrayBuffer.isView(source) || kindOf(source) === "ArrayBuffer") return WebAssembly.compile(source);
  if (globalThis.AudioWorkletGlobalScope)
    throw new MelstreamError("argument", "an audio worklet cannot fetch: pass melstream.wasm to load, compiled or as bytes");
  const url = source ?? new URL("melstream.wasm", import.meta.url);
  try {
    return await WebAssembly.compile(await read(url));
  } catch (error) {
    // Many servers answer with a page when a file is missing, so a failure to compile names the URL too.
    throw new MelstreamError("io", `cannot load ${url}: ${error.message}`);
  }
}

export async function load(source) {
  const module = await compile(source);
  // The C library asks for an environment and the like. There is none.
  const imports = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module))
    (imports[group] ??= {})[name] = () => (group === "env" ? 0 : WASI_NOT_SUPPORTED);
  const core = new Core(await WebAssembly.instantiate(module, imports));
  return {
    version: core.read(core.calls.version()),
    presets: core.list(core.calls.preset_text, ["name", "matches"]),
    options: core
      .list(core.calls.option_text, ["name", "help", "type", "choices"])
      .map((option) => ({ ...option, choices: option.choices ? option.choices.split("|") : [] })),
    extractor(preset = "logmel", options = {}) {
      const kept = { ...options };
      return new Extractor(() => new Job(core, preset, kept));
    },
    get memoryBytes() {
      return core.calls.memory.buffer.byteLength;
    },
  };
}
