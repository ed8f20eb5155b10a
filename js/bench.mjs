// The package's speed beside the native library's:  node bench.mjs PACKAGE_FOLDER BARE_TRANSFORM
import { pathToFileURL } from "node:url";
import { noisyTone, runNative } from "./signals.mjs";

const [folder, native] = process.argv.slice(2);
const melstream = await (await import(pathToFileURL(`${folder}/melstream.js`))).load();
const CLIP_SECONDS = 10;
const TRIAL_SECONDS = 0.4;

function bestTime(call) {
  let best = Infinity;
  for (const end = performance.now() + 1000 * TRIAL_SECONDS; performance.now() < end; ) {
    const start = performance.now();
    call();
    best = Math.min(best, performance.now() - start);
  }
  return best / 1000;
}

console.log(`node ${process.version}; the best time for ${CLIP_SECONDS} s of audio\n`);
console.log("| preset | input | WebAssembly | native | ratio | native, plain C | ratio |\n|---|---|---|---|---|---|---|");
for (const [preset, sampleRate] of [["logmel", 16000], ["whisper", 16000], ["kaldi-fbank", 16000], ["librosa", 22050],
                                    ["whisper", 48000]]) {
  const samples = noisyTone(CLIP_SECONDS * sampleRate);
  const extractor = melstream.extractor(preset);
  bestTime(() => extractor.transform(samples, { sampleRate })); // so that the engine optimises it
  const ours = bestTime(() => extractor.transform(samples, { sampleRate }));
  const cells = ["", "c"].flatMap((isa) => {
    const variables = { MELS_SECONDS: TRIAL_SECONDS, MELSTREAM_ISA: isa };
    const theirs = Number(runNative(native, preset, {}, samples, { sampleRate }, variables));
    return [`${(1000 * theirs).toFixed(2)} ms`, (ours / theirs).toFixed(1)];
  });
  console.log(`| \`${preset}\` | ${sampleRate} Hz | ${(1000 * ours).toFixed(2)} ms | ${cells.join(" | ")} |`);
}
