// Runs on the browser's audio thread. It sends the page { bands } once it is ready, then { features }, or an { error }.
import { load } from "./melstream/melstream.js";

class Spectrogram extends AudioWorkletProcessor {
  #stream;

  constructor({ processorOptions }) {
    super();
    this.#start(processorOptions).catch((error) => this.port.postMessage({ error: error.message }));
  }

  async #start({ module, preset, options }) {
    const extractor = (await load(module)).extractor(preset, options);
    this.#stream = extractor.stream({ sampleRate }); // the worklet's global: the rate of its AudioContext
    this.port.postMessage({ bands: extractor.bins });
  }

  // The browser calls this with 128 samples at a time, so most calls complete no frame.
  process([[samples]]) {
    if (this.#stream && samples) {
      const features = this.#stream.push(samples);
      if (features.frames) this.port.postMessage({ features }, [features.data.buffer]);
    }
    return true;
  }
}

registerProcessor("spectrogram", Spectrogram);
