"""Made the files of this folder with release 0.3.0. Run it in a folder /srv."""

import json
from pathlib import Path

from melstream import Dataset, Extractor, Loader, Segment
from melstream.augment import Masks, Noise, Speed

Path("rows.jsonl").write_text(
    '{"path": "talk.wav", "offset": 0.5, "duration": 1, "text": "é"}\n'
    '{"id": "named", "path": "talk.wav", "duration": 2, "tokens": [1, 2]}\n'
)
Path("call").write_bytes(bytes(24000))
Dataset(["rows.jsonl", Segment("call", speed=2, raw="mulaw", input_rate=8000)]).save("rows.index")

# speech.flac is the one in samples/.
rows = [{"id": str(row), "path": "speech.flac", "offset": row / 8, "duration": 1 + row / 16} for row in range(16)]
Path("clips.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
clips = Dataset("clips.jsonl")
steps = [Speed(0.9, 1.1), Noise(clips[:2]), Masks(time=(2, 9))]
loader = Loader(clips, Extractor("whisper"), batch_seconds=6, augment=steps)
loader.set_epoch(3)
batches = iter(loader)
next(batches)
state, rest = loader.state_dict(), list(batches)
kept = {"state": state, "ids": [batch.ids for batch in rest], "means": [float(batch.features.mean()) for batch in rest]}
Path("loader.json").write_text(json.dumps(kept) + "\n")
