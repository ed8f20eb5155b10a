// The part of test_web.py that runs in the page.
import { load } from "./melstream/melstream.js";

const PACKAGE = new URL("melstream/melstream.js", import.meta.url);
const RATE = 48000;
const QUANTUM = 128; // the samples in a call of a worklet's `process`

function scriptUrl(text) {
  return URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
}

// The sum of red, green and blue, by frame and then by band.
export function brightness() {
  const canvas = document.querySelector("canvas");
  const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return Array.from({ length: width }, (_, frame) =>
    Array.from({ length: height }, (_, band) => {
      const at = 4 * ((height - 1 - band) * width + frame);
      return data[at] + data[at + 1] + data[at + 2];
    }),
  );
}

export function framesSinceSound() {
  const frames = brightness();
  const first = frames.findIndex((bands) => bands.some((value) => value > 0));
  return first < 0 ? 0 : frames.length - first;
}

const microphones = [];

export function watchMicrophones() {
  const devices = navigator.mediaDevices;
  const open = devices.getUserMedia.bind(devices);
  devices.getUserMedia = async (wishes) => {
    microphones.push(await open(wishes));
    return microphones.at(-1);
  };
}

export function microphoneStates() {
  return microphones.map((microphone) => microphone.getAudioTracks()[0].readyState);
}

// A whole number of quanta.
async function speech() {
  const bytes = await (await fetch("speech.wav")).arrayBuffer();
  const samples = (await new OfflineAudioContext(1, 1, RATE).decodeAudioData(bytes)).getChannelData(0);
  return samples.slice(0, samples.length - (samples.length % QUANTUM));
}

export async function transformSpeech(options) {
  return [...(await load()).extractor("logmel", options).transform(await speech(), { sampleRate: RATE }).data];
}

export async function transformSpeechInWorker(options) {
  const script = `import { load } from "${PACKAGE}";
    onmessage = async ({ data: [options, samples] }) =>
      postMessage((await load()).extractor("logmel", options).transform(samples, { sampleRate: ${RATE} }).data);`;
  const worker = new Worker(scriptUrl(script), { type: "module" });
  worker.postMessage([options, await speech()]);
  return [...(await new Promise((resolve) => (worker.onmessage = resolve))).data];
}

// Plays the speech into the example's worklet, with no microphone to lose samples.
export async function streamSpeechInWorklet(options) {
  const samples = await speech();
  const audio = new OfflineAudioContext(1, samples.length, RATE);
  const module = await WebAssembly.compileStreaming(fetch("melstream/melstream.wasm"));
  await audio.audioWorklet.addModule("worklet.js");
  const node = new AudioWorkletNode(audio, "spectrogram", { processorOptions: { module, preset: "logmel", options } });
  await new Promise((resolve) => (node.port.onmessage = resolve));

  // The frames that a stream gives for these samples say when the last message has come.
  const count = (await load()).extractor("logmel", options).stream({ sampleRate: RATE }).push(samples).data.length;
  const values = [];
  const received = new Promise((resolve) => {
    node.port.onmessage = ({ data }) => values.push(...data.features.data) >= count && resolve();
  });
  const source = new AudioBufferSourceNode(audio, { buffer: audio.createBuffer(1, samples.length, RATE) });
  source.buffer.copyToChannel(samples, 0);
  source.connect(node).connect(audio.destination);
  source.start();
  await Promise.all([audio.startRendering(), received]);
  return values;
}

function outcomeOf(loading) {
  return loading.then(() => "loaded", (error) => `${error.name} ${error.code}: ${error.message}`);
}

// `source` is JavaScript for the argument of `load`, which may use the module's `bytes`.
async function loadInWorklet(source, bytes) {
  const audio = new OfflineAudioContext(1, 1, RATE);
  await audio.audioWorklet.addModule(scriptUrl(`import { load } from "${PACKAGE}";
    registerProcessor("loader", class extends AudioWorkletProcessor {
      constructor({ processorOptions: { bytes } }) {
        super();
        (${outcomeOf})(load(${source})).then((outcome) => this.port.postMessage(outcome));
      }
    });`));
  const { port } = new AudioWorkletNode(audio, "loader", { processorOptions: { bytes } });
  return (await new Promise((resolve) => (port.onmessage = resolve))).data;
}

export async function loadOutcomes() {
  const bytes = await (await fetch("melstream/melstream.wasm")).arrayBuffer();
  const frame = document.body.appendChild(document.createElement("iframe")).contentWindow;
  const revoked = scriptUrl("");
  URL.revokeObjectURL(revoked);
  return {
    "a relative URL": await outcomeOf(load("melstream/melstream.wasm")),
    "bytes of another frame": await outcomeOf(load(frame.Uint8Array.from(new Uint8Array(bytes)).buffer)),
    "a module of another frame": await outcomeOf(load(await frame.WebAssembly.compile(bytes))),
    "bytes in a worklet": await loadInWorklet("bytes", bytes),
    "nothing in a worklet": await loadInWorklet(""),
    "a URL in a worklet": await loadInWorklet("'melstream.wasm'"),
    "a missing file": await outcomeOf(load("missing.wasm")),
    "a failed fetch": await outcomeOf(load(revoked)),
    "a page in its place": await outcomeOf(load("index.html")),
  };
}
