"""Fine-tunes Whisper for a few steps on a Parquet file, with melstream's decoding and features.

The file has a column `audio` of {"bytes", "path"}, as the datasets library stores audio, and a column `text`.

pip install . torch transformers datasets accelerate
python examples/finetune_whisper.py train.parquet tuned
"""

import argparse
from typing import Any

import datasets
import melstream
import melstream.transformers
from transformers import AutoProcessor, Trainer, TrainingArguments, WhisperForConditionalGeneration

IGNORED = -100  # the label that adds nothing to the loss


def finetune(
    model_name: str, processor: Any, parquet: str, folder: str, steps: int, batch_size: int
) -> tuple[list[float], str]:
    """Saves the model in `folder`, and returns each step's loss and the transcript of the first row."""
    rows = datasets.Dataset.from_parquet(parquet).cast_column("audio", datasets.Audio(decode=False))
    rate = processor.feature_extractor.sampling_rate
    processor.tokenizer.set_prefix_tokens(language="en", task="transcribe")

    def collate(batch: list[dict[str, Any]]) -> dict[str, Any]:
        clips = [melstream.load(row["audio"], sample_rate=rate)[0] for row in batch]
        features = processor(clips, sampling_rate=rate, return_tensors="pt").input_features
        text = processor.tokenizer([row["text"] for row in batch], padding=True, return_tensors="pt")
        labels = text.input_ids.masked_fill(text.attention_mask == 0, IGNORED)
        return {"input_features": features, "labels": labels[:, 1:]}  # The model puts the first token back.

    model = WhisperForConditionalGeneration.from_pretrained(model_name)
    arguments = TrainingArguments(
        folder,
        max_steps=steps,
        per_device_train_batch_size=batch_size,
        learning_rate=1e-5,
        logging_steps=1,
        save_strategy="no",
        remove_unused_columns=False,
    )
    trainer = Trainer(model, arguments, data_collator=collate, train_dataset=rows, processing_class=processor)
    trainer.train()
    trainer.save_model()

    features = collate([rows[0]])["input_features"].to(model.device)
    tokens = model.eval().generate(features, language="en", task="transcribe", max_new_tokens=100)
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    return losses, processor.decode(tokens[0], skip_special_tokens=True).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parquet", help="English speech and its text")
    parser.add_argument("folder", help="where the model goes; it loads without melstream")
    parser.add_argument("--model", default="openai/whisper-tiny", help="a name on huggingface.co, or a folder")
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--batch-size", type=int, default=2)
    args = parser.parse_args()

    processor = melstream.transformers.wrap(AutoProcessor.from_pretrained(args.model))
    _, transcript = finetune(args.model, processor, args.parquet, args.folder, args.steps, args.batch_size)
    print("the first row is now heard as:", transcript)


if __name__ == "__main__":
    main()
