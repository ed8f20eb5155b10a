"""torchaudio's masks, after SpecAugment (Park and others, 2019). Under one seed they draw the masks that it draws."""

import torch
from torch import Tensor

from ._ops import is_traced


def check_dimensions(specgram: Tensor, each: bool) -> None:
    if specgram.dim() < (3 if each else 2):
        raise ValueError("a spectrogram must have at least two dimensions, and with iid_masks at least three")


def masks_nothing(size: int, limit: int, share: float) -> bool:
    return limit < 1 or (not is_traced() and share != 1 and size * share < 1)


def _band(specgram: Tensor, axis: int, limit: int, share: float, each: bool) -> Tensor:
    """Marks a random stretch along axis -1 or -2: one for all spectrograms, or with `each` one for every one."""
    check_dimensions(specgram, each)
    size = specgram.shape[axis]
    places = torch.arange(size, device=specgram.device).reshape([1, -1] if axis == -1 else [-1, 1])
    if masks_nothing(size, limit, share):
        return places < 0
    like = specgram if each else torch.empty(0, device="cpu")  # which says where to draw, and in what type
    shape = list(specgram.shape[:-2]) + [1, 1] if each else [1]
    width = torch.rand(shape, dtype=like.dtype, device=like.device)
    if share == 1:
        width = width * limit
    else:
        most = (torch.full([1], size, device="cpu").double() * share).floor().clamp(max=limit)
        width = width * most.to(like)
    start = (torch.rand(shape, dtype=like.dtype, device=like.device) * (size - width)).long()
    places = places - start.to(specgram.device)
    return (places >= 0) & (places < width.long().to(specgram.device))


def masked(specgram: Tensor, value: float | Tensor, axis: int, limit: int, share: float, each: bool) -> Tensor:
    """The spectrogram with `value` in one stretch that _band draws."""
    marks = _band(specgram, axis, limit, share, each)
    if isinstance(value, Tensor):
        return torch.where(marks, value.to(specgram), specgram)
    return specgram.masked_fill(marks, value)


def check_share(p: float) -> float:
    if p < 0 or not p <= 1:
        raise ValueError(f"p is {p}, but must be between 0.0 and 1.0")
    return float(p)


class _Masking(torch.nn.Module):
    def __init__(self, mask_param: int, axis: int, iid_masks: bool, p: float = 1.0) -> None:
        super().__init__()
        self.mask_param = mask_param
        self.axis = axis  # of (channels, frequency, time)
        self.iid_masks = iid_masks
        self.p = check_share(p)

    def forward(self, specgram: Tensor, mask_value: float | Tensor = 0.0) -> Tensor:
        return masked(specgram, mask_value, self.axis - 3, self.mask_param, self.p, self.iid_masks)


class FrequencyMasking(_Masking):
    """As torchaudio.transforms.FrequencyMasking: blanks fewer than `freq_mask_param` neighbouring bins."""

    def __init__(self, freq_mask_param: int, iid_masks: bool = False) -> None:
        super().__init__(freq_mask_param, 1, iid_masks)


class TimeMasking(_Masking):
    """As torchaudio.transforms.TimeMasking: blanks fewer than `time_mask_param` frames, and less than a share p."""

    def __init__(self, time_mask_param: int, iid_masks: bool = False, p: float = 1.0) -> None:
        super().__init__(time_mask_param, 2, iid_masks, p)


class SpecAugment(torch.nn.Module):
    """As torchaudio.transforms.SpecAugment: several masks of both kinds, filled with the input's mean or with 0.

    It takes (..., bins, frames). Many presets, such as `logmel` and `kaldi-fbank`, give (frames, bins). On those, a
    mask that is meant for time falls on the bins and can erase a whole clip, with no error. Give the extractor
    `layout="bins-frames"`, or transpose the features before and after.
    """

    def __init__(
        self,
        n_time_masks: int,
        time_mask_param: int,
        n_freq_masks: int,
        freq_mask_param: int,
        iid_masks: bool = True,
        p: float = 1.0,
        zero_masking: bool = False,
    ) -> None:
        super().__init__()
        self.n_time_masks = n_time_masks
        self.time_mask_param = time_mask_param
        self.n_freq_masks = n_freq_masks
        self.freq_mask_param = freq_mask_param
        self.iid_masks = iid_masks
        self.p = check_share(p)
        self.zero_masking = zero_masking

    def forward(self, specgram: Tensor) -> Tensor:
        each = self.iid_masks and specgram.dim() > 2
        frames = bins = torch.zeros([1], dtype=torch.bool, device=specgram.device)
        for _ in range(self.n_time_masks):
            frames = frames | _band(specgram, -1, self.time_mask_param, self.p, each)
        for _ in range(self.n_freq_masks):
            bins = bins | _band(specgram, -2, self.freq_mask_param, self.p, each)
        return torch.where(frames | bins, specgram.new_zeros([1]) if self.zero_masking else specgram.mean(), specgram)
