"""Made the files of this folder with release 0.3.0. Run it in a folder /srv."""

from pathlib import Path

from melstream import Dataset, Segment

Path("rows.jsonl").write_text(
    '{"path": "talk.wav", "offset": 0.5, "duration": 1, "text": "é"}\n'
    '{"id": "named", "path": "talk.wav", "duration": 2, "tokens": [1, 2]}\n'
)
Path("call").write_bytes(bytes(24000))
Dataset(["rows.jsonl", Segment("call", speed=2, raw="mulaw", input_rate=8000)]).save("rows.index")
