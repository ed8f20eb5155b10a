import type { Options, Preset } from "./options.js";

export type { Options, Preset };

/**
 * Loads the library. With no `source`, melstream.wasm is taken from beside this module. In an audio worklet, which
 * cannot fetch, pass the compiled module or its bytes. A URL that cannot be loaded gives an error with the code "io".
 */
export function load(source?: string | URL | BufferSource | WebAssembly.Module): Promise<Melstream>;

export interface Melstream {
  readonly version: string;
  readonly presets: readonly { name: Preset; matches: string }[];
  readonly options: readonly {
    name: keyof Options;
    help: string;
    type: "switch" | "integer" | "real" | "choice";
    choices: string[];
  }[];
  /** The size of the WebAssembly memory. Only with the option `level` does it depend on a clip's length. */
  readonly memoryBytes: number;
  /** The settings of a preset ("logmel" by default), with the options changed. */
  extractor(preset?: Preset, options?: Options): Extractor;
}

/** Full scale is 1 for floats and 32768 for integers. Channels are interleaved. */
export type Samples = Float32Array | Int16Array;

export interface Clip {
  /** Of the samples, in Hz. They are resampled if it is not the extractor's, which is the default. */
  sampleRate?: number;
  /** 1 by default. */
  channels?: number;
}

export interface Features {
  /** Row-major, and the caller's to keep. */
  data: Float32Array;
  /**
   * [bins, frames] or [frames, bins], as the extractor's layout says. With `channel: "all"` the channels come first, and
   * complex bins add a last axis of 2.
   */
  shape: number[];
  frames: number;
  /**
   * Whether `clip_samples` or `out_frames` left audio out. In a stream it is true from the first push that drops audio
   * until `reset`, and further samples give no further frames.
   */
  cut: boolean;
}

export interface ClipFeatures extends Features {
  /** The frames that come of the audio, and not of filling it to `clip_samples` or `out_frames`. */
  realFrames: number;
}

export interface Extractor {
  readonly sampleRate: number;
  readonly hopLength: number;
  readonly bins: number;
  readonly layout: "bins-frames" | "frames-bins";
  transform(samples: Samples, clip?: Clip): ClipFeatures;
  /** Throws for settings that need the whole clip: `dynamic_range`, `normalize` and the like. */
  stream(clip?: Clip): Stream;
  /** Frees its memory at once, which otherwise waits for the garbage collector. Its streams live on. */
  close(): void;
}

/** However the samples are divided, the frames are those of `transform`, bit for bit. */
export interface Stream {
  /** Gives the frames that these samples complete, which may be none. After a NaN or an infinity, reset the stream. */
  push(samples: Samples): Features;
  /** Ends the input, and gives the remaining frames. */
  finish(): Features;
  /** Starts a new clip with the same rate and channels. */
  reset(): void;
  close(): void;
}

export class MelstreamError extends Error {
  readonly code: "argument" | "config" | "state" | "memory" | "sample" | "io" | "unsupported";
}
