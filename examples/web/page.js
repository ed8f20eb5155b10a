// Connects the microphone to worklet.js, and draws the frames that come back.

// `draw` expects decibels as (frames, bands). The labels in index.html follow this preset's mel scale and rates.
const PRESET = "logmel";
const OPTIONS = { n_mels: 128, n_fft: 512, compress: "db", layout: "frames-bins", low_latency: true };

const [QUIET_DB, LOUD_DB] = [-60, 10];
const COLOURS = [[0, 0, 0], [70, 20, 110], [190, 55, 85], [250, 150, 30], [255, 250, 190]]; // from quiet to loud

const button = document.querySelector("button");
const status = document.querySelector("output");
const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d", { alpha: false });
let audio, microphone; // while it runs

function colourOf(decibels) {
  const level = Math.min(Math.max((decibels - QUIET_DB) / (LOUD_DB - QUIET_DB), 0), 1) * (COLOURS.length - 1);
  const [below, above] = [COLOURS[Math.floor(level)], COLOURS[Math.ceil(level)]];
  return below.map((value, i) => value + (above[i] - value) * (level % 1));
}

// Moves the picture to the left, and adds a column for each frame, with its lowest band at the bottom.
function draw({ data, shape: [frames, bands] }) {
  const columns = pen.createImageData(frames, bands);
  for (let frame = 0; frame < frames; frame++)
    for (let band = 0; band < bands; band++)
      columns.data.set([...colourOf(data[frame * bands + band]), 255], 4 * ((bands - 1 - band) * frames + frame));
  pen.drawImage(canvas, -frames, 0);
  pen.putImageData(columns, canvas.width - frames, 0);
}

async function start() {
  audio = new AudioContext();
  // These are meant for calls, and would change the spectrum.
  const unprocessed = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  microphone = await navigator.mediaDevices.getUserMedia({ audio: unprocessed });

  // A worklet cannot fetch, so the page compiles the library and hands it over.
  const module = await WebAssembly.compileStreaming(fetch("melstream/melstream.wasm"));
  await audio.audioWorklet.addModule("worklet.js");
  const node = new AudioWorkletNode(audio, "spectrogram", {
    numberOfOutputs: 0,
    channelCount: 1, // with the next line, the browser mixes the channels down to one
    channelCountMode: "explicit",
    processorOptions: { module, preset: PRESET, options: OPTIONS },
  });
  node.port.onmessage = ({ data: { bands, features, error } }) => {
    if (bands) canvas.height = bands;
    if (features) draw(features);
    if (error) stop(error);
  };
  audio.createMediaStreamSource(microphone).connect(node);
  status.value = `Listening at ${audio.sampleRate / 1000} kHz`;
  button.textContent = "Stop";
}

function stop(message) {
  microphone?.getTracks().forEach((track) => track.stop());
  audio?.close();
  audio = microphone = undefined;
  status.value = message;
  button.textContent = "Start";
}

// Browsers start audio only after a click.
button.onclick = async () => {
  if (audio) return stop("Stopped");
  button.disabled = true;
  await start().catch((error) => stop(`Cannot start: ${error.message}`));
  button.disabled = false;
};
