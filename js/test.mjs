// The built package, in MELS_PACKAGE, against the native library, through the program in MELS_NATIVE.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { noisyTone, randomNumbers, runNative } from "./signals.mjs";

const { load, MelstreamError } = await import(pathToFileURL(`${process.env.MELS_PACKAGE}/melstream.js`));
const melstream = await load();

// Of the features' range. The native library fuses multiply-adds, and its logarithms and powers are another C library's.
const TOLERANCE = 1e-4;

function requireNative(preset, options, samples, clip) {
  const extractor = melstream.extractor(preset, options);
  const got = extractor.transform(samples, clip);
  extractor.close();
  const wanted = new Float32Array(new Uint8Array(runNative(process.env.MELS_NATIVE, preset, options, samples, clip)).buffer);
  const about = JSON.stringify([preset, options, clip]);
  assert.equal(got.data.length, wanted.length, about);
  assert.equal(got.shape.reduce((a, b) => a * b), wanted.length, about);
  const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
  const range = largest(wanted) + largest(wanted.map((value) => -value));
  const error = largest(wanted.map((value, i) => Math.abs(value - got.data[i])));
  assert.ok(error <= TOLERANCE * range, `${about} is off by ${error} of ${range}`);
  return got;
}

function requireError(call, code, words) {
  assert.throws(call, (error) => error instanceof MelstreamError && error.code === code && words.test(error.message));
}

test("every preset gives the native library's features, at its own rate and resampled", () => {
  assert.ok(melstream.presets.length >= 24);
  for (const { name } of melstream.presets) {
    const { sampleRate } = melstream.extractor(name);
    requireNative(name, {}, noisyTone(50001), { sampleRate });
    requireNative(name, {}, noisyTone(60002), { sampleRate: sampleRate === 8000 ? 16000 : 48000, channels: 2 });
  }
});

test("shapes follow the layout, the channels and complex bins, across many blocks", () => {
  const samples = noisyTone(2 * 160 * 1200);
  const clip = { sampleRate: 16000, channels: 2 };
  const all = { channel: "all", max_channels: 3 };
  const byFrames = { layout: "frames-bins" };
  for (const [options, shape] of [
    [{}, [80, 1201]],
    [byFrames, [1201, 80]],
    [{ ...all, normalize: "mean-std", dynamic_range: 9, n_mfcc: 13 }, [2, 13, 1201]],
    [{ ...all, ...byFrames, normalize: "mean", stack: 2 }, [2, 601, 160]],
    [{ ...all, level: "peak" }, [2, 80, 1201]],
    [{ ...all, power: 0, n_mels: 0, compress: "none", n_fft: 400 }, [2, 201, 1201, 2]],
  ])
    assert.deepEqual(requireNative("logmel", { layout: "bins-frames", ...options }, samples, clip).shape, shape);
});

test("a stream gives the whole clip's bits, however it is divided", () => {
  const random = randomNumbers(1);
  const samples = noisyTone(2 * 70000);
  const clip = { sampleRate: 44100, channels: 2 };
  const extractor = melstream.extractor("kaldi-fbank", { layout: "frames-bins" });
  const whole = extractor.transform(samples, clip).data;
  const stream = extractor.stream(clip);
  extractor.close();
  for (const longest of [3, 128, 50000]) {
    const got = [];
    for (let at = 0; at < samples.length; )
      got.push(stream.push(samples.subarray(at, (at += 2 * Math.floor(random() * longest)))).data);
    got.push(stream.finish().data);
    assert.deepEqual(Float32Array.from(got.flatMap((data) => [...data])), whole);
    requireError(() => stream.push(samples), "state", /reset/);
    stream.reset();
  }
});

test("16-bit samples give the bits of the same floats", () => {
  const integers = Int16Array.from(noisyTone(40000), (value) => value * 32768);
  const floats = Float32Array.from(integers, (value) => value / 32768);
  for (const options of [{}, { level: "rms" }]) {
    const extractor = melstream.extractor("logmel", options);
    assert.deepEqual(extractor.transform(integers), extractor.transform(floats));
  }
});

test("a clip says what was filled and what was cut", () => {
  const extractor = melstream.extractor("whisper-30s");
  const facts = (seconds) => {
    const { frames, realFrames, cut } = extractor.transform(noisyTone(seconds * 16000));
    return [frames, realFrames, cut];
  };
  assert.deepEqual(facts(2), [3000, 200, false]);
  assert.deepEqual(facts(31), [3000, 3000, true]);
  for (const options of [{}, { normalize: "mean" }, { level: "peak" }])
    assert.deepEqual(melstream.extractor("logmel", options).transform(new Float32Array()).shape, [0, 80]);
});

test("a stream says that it is cut from the first push that drops audio, until it is reset", () => {
  // The most samples that fit. Under `ast`, one more would complete frame 1025, whose window is 400 samples.
  for (const [preset, most] of [["ast", 1024 * 160 + 399], ["clap", 480000], ["gemma3n", 480000]]) {
    const extractor = melstream.extractor(preset);
    const samples = noisyTone(most + 1);
    assert.deepEqual([extractor.transform(samples.subarray(1)).cut, extractor.transform(samples).cut], [false, true]);
    const stream = extractor.stream();
    const cuts = (...counts) => [...counts.map((count) => stream.push(samples.subarray(0, count)).cut), stream.finish().cut];
    assert.deepEqual(cuts(most - 1, 1, 1, 0, 5000), [false, false, true, true, true, true], preset);
    stream.reset();
    assert.deepEqual(cuts(0, most), [false, false, false], preset);
  }
});

test("a resampled stream says that it is cut as soon as the whole clip would be", () => {
  const clip = { sampleRate: 44100 };
  const samples = noisyTone(31 * 44100);
  for (const preset of ["ast", "clap", "gemma3n"]) {
    const extractor = melstream.extractor(preset);
    const stream = extractor.stream(clip);
    let end = 0;
    while (end < samples.length && !stream.push(samples.subarray(end, (end += 128))).cut);
    const isCut = (count) => extractor.transform(samples.subarray(0, count), clip).cut;
    assert.deepEqual([isCut(end - 128), isCut(end)], [false, true], preset);
  }
});

test("memory grows neither with a clip's length nor with the number of extractors", async () => {
  const fresh = await load();
  const run = (length) => {
    const extractor = fresh.extractor("whisper");
    extractor.transform(noisyTone(length), { sampleRate: 48000 });
    requireError(() => extractor.stream(), "config", /dynamic_range/);
    extractor.close();
  };
  run(1000);
  const before = fresh.memoryBytes;
  run(48000 * 60);
  for (let i = 0; i < 300; i++) run(1000);
  assert.equal(fresh.memoryBytes, before);
});

test("an extractor works on after another has made the memory grow", async () => {
  const fresh = await load();
  const extractor = fresh.extractor();
  const [wanted, before] = [extractor.transform(noisyTone(5000)), fresh.memoryBytes];
  fresh.extractor("logmel", { n_fft: 65536 });
  assert.ok(fresh.memoryBytes > before);
  assert.deepEqual(extractor.transform(noisyTone(5000)), wanted);
});

test("mistakes are named", () => {
  requireError(() => melstream.extractor("wisper"), "config", /wisper/);
  requireError(() => melstream.extractor("whisper", { n_mel: 80 }), "config", /n_mel/);
  requireError(() => melstream.extractor("whisper", { n_mels: 80.5 }), "config", /80\.5/);
  requireError(() => melstream.extractor("x".repeat(300)), "config", /too long/);
  requireError(() => melstream.extractor("logmel", { resampler: "src-best" }), "unsupported", /src-best/);
  const extractor = melstream.extractor();
  const samples = noisyTone(1001);
  requireError(() => extractor.transform([0, 1]), "argument", /Float32Array/);
  requireError(() => extractor.transform(samples, { channels: 2 }), "argument", /1001/);
  requireError(() => extractor.transform(samples, { sampleRate: 44100.5 }), "argument", /sampleRate/);
  requireError(() => extractor.transform(samples, { sampleRate: 7 }), "argument", /7 Hz/);
  requireError(() => extractor.transform(samples, { sample_rate: 8000 }), "argument", /sample_rate/);
  requireError(() => extractor.transform(samples, 8000), "argument", /sampleRate/);
  extractor.close();
  extractor.close();
  requireError(() => extractor.transform(samples), "state", /closed/);
});

test("after a NaN a stream must be reset", () => {
  const stream = melstream.extractor().stream();
  requireError(() => stream.push(Float32Array.of(0, NaN)), "sample", /sample/);
  requireError(() => stream.finish(), "state", /reset/);
  stream.reset();
  assert.ok(stream.push(noisyTone(1000)).frames > 0);
});

test("it loads from bytes, a compiled module and a URL", async () => {
  const bytes = readFileSync(`${process.env.MELS_PACKAGE}/melstream.wasm`);
  const url = `data:application/wasm;base64,${bytes.toString("base64")}`;
  for (const source of [bytes, await WebAssembly.compile(bytes), url])
    assert.equal((await load(source)).version, JSON.parse(readFileSync(`${process.env.MELS_PACKAGE}/package.json`)).version);
});

test("it loads from the bytes and the module of another realm", async () => {
  const bytes = readFileSync(`${process.env.MELS_PACKAGE}/melstream.wasm`);
  for (const code of ["Uint8Array.from(bytes).buffer", "new WebAssembly.Module(bytes)"])
    assert.equal((await load(runInNewContext(code, { bytes }))).version, melstream.version);
});

test("a file that cannot be loaded is named", async () => {
  for (const name of ["missing.wasm", "package.json"]) {
    const url = pathToFileURL(`${process.env.MELS_PACKAGE}/${name}`);
    await assert.rejects(load(url), (error) => error.code === "io" && error.message.startsWith(`cannot load ${url}: `));
  }
});
