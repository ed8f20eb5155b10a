// Compiled, beside the built package, and never run.
import { load, MelstreamError, type Features } from "./package/melstream.js";

export async function use(samples: Float32Array): Promise<Features> {
  const melstream = await load();
  // @ts-expect-error: no such preset
  melstream.extractor("wisper");
  // @ts-expect-error: no such option
  melstream.extractor("whisper", { n_mel: 80 });
  // @ts-expect-error: no such choice
  melstream.extractor("whisper", { window: "han" });
  const extractor = melstream.extractor("whisper", { n_mels: 128, window: "hann", periodic: true, channel: 1 });
  // @ts-expect-error: not a typed array
  extractor.transform([0, 1]);
  try {
    const stream = extractor.stream({ sampleRate: 48000 });
    const cut: boolean = stream.push(samples).cut || stream.finish().cut;
    if (cut) stream.reset();
    return stream.push(samples);
  } catch (error) {
    if (error instanceof MelstreamError && error.code === "config") return extractor.transform(samples);
    throw error;
  }
}
