// Seeded audio for the tests and the benchmark, and the native library's answer to it.
import { execFileSync } from "node:child_process";

export function randomNumbers(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

export function noisyTone(length) {
  const random = randomNumbers(length);
  return Float32Array.from({ length }, (_, i) => 0.3 * Math.sin(0.07 * i) + 0.4 * (random() - 0.5));
}

// `program` is tests/bare/transform.c.
export function runNative(program, preset, options, samples, { sampleRate, channels = 1 }, variables = {}) {
  const words = [preset, sampleRate, channels, ...Object.entries(options).flat()].map(String);
  return execFileSync(program, words, { input: samples, maxBuffer: 2 ** 26, env: { ...process.env, ...variables } });
}
