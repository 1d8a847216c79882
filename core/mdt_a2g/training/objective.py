"""The training objective: Huber loss on x_0 (Eq. 7), over the full and the masked pass."""

import torch
from torch import Tensor, nn
from torch.nn.functional import huber_loss

from mdt_a2g.model.network import MaskedDiffusionTransformer
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.kinematics import forward_kinematics
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.training.data.batches import Batch
from mdt_a2g.training.data.prepared import Index
from mdt_a2g.training.recipe import Recipe

_USUAL_REACH = 0.1  # metres, and m/s below: they bring each term to about 1
_USUAL_SPEED = 0.3
_BRANCHES = skeleton.FINGERS + skeleton.LEGS


class Objective(nn.Module):
    """Holds the network, so that both passes are one call to a distributed wrapper."""

    alpha_bars: Tensor
    mean: Tensor
    std: Tensor
    fingers: Tensor
    offsets: Tensor
    chain_channels: Tensor

    def __init__(self, network: MaskedDiffusionTransformer, recipe: Recipe, index: Index) -> None:
        super().__init__()
        self.network, self.settings, self.layout = network, recipe.training, recipe.data.pose
        # The joints from the hips to the wrists and the head, numbered among themselves.
        chains = [joint for joint in self.layout.joints if joint not in _BRANCHES]
        places = {joint: place for place, joint in enumerate(chains)}
        self.parents = [places.get(skeleton.PARENTS[joint], -1) for joint in places]
        self.ends = [places[j] for j in (*skeleton.both("Hand"), skeleton.INDEX["Head"])]
        constants = {
            "alpha_bars": recipe.schedule.alpha_bars(),
            "mean": index.mean,
            "std": index.std,
            "fingers": self.layout.channels_of(skeleton.FINGERS),
            "offsets": skeleton.OFFSETS[chains],
        }
        channels = torch.tensor(self.layout.channels_of(chains)).nonzero()[:, 0]
        self.register_buffer("chain_channels", channels, persistent=False)
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        widths = [self.layout.width, sum(self.network.inputs.conditions.values())]
        clean, conditions = ((batch.frames - self.mean) / self.std).split(widths, -1)
        captured = 1 - self.fingers * ~batch.has_fingers[:, None, None]
        clean = clean * captured
        if self.settings.centres_root:
            floor = self.layout.floor_channels
            clean[..., floor] -= clean[..., floor].mean(1, keepdim=True)
        if self.settings.text_dropout and self.training:
            conditions = self._without_some_text(conditions)
        step = torch.randint(len(self.alpha_bars), (len(clean),), device=clean.device)
        alpha_bar = self.alpha_bars[step, None, None]
        style, emotion = self._dropped(batch.style), self._dropped(batch.emotion)

        predictions = []
        for masked in {"both": (False, True), "full": (False,), "masked": (True,)}[
            self.settings.passes
        ]:
            noisy = alpha_bar.sqrt() * clean + (1 - alpha_bar).sqrt() * torch.randn_like(clean)
            kept = self._kept_tokens(len(clean)) if masked else None
            predictions.append(self.network(noisy, conditions, step, style, emotion, kept))
        weights = captured * (1 + (self.settings.finger_weight - 1) * self.fingers)
        with torch.autocast(clean.device.type, enabled=False):
            return len(predictions) * self.loss(torch.stack(predictions).float(), clean, weights)

    def _without_some_text(self, conditions: Tensor) -> Tensor:
        """The text is the last of them. Left out it is 0, its mean, which is not silence."""
        width = self.network.inputs.conditions.get("text", 0)
        rest, text = conditions.split([conditions.shape[-1] - width, width], -1)
        kept = torch.rand(len(text), 1, 1, device=text.device) >= self.settings.text_dropout
        return torch.cat([rest, text * kept], -1)

    def _dropped(self, labels: Tensor) -> Tensor:
        chance = self.settings.condition_dropout if self.training else 0
        return (labels + 1) * (torch.rand(len(labels), device=labels.device) >= chance)

    def _kept_tokens(self, batch: int) -> Tensor:
        """One ratio for the batch, drawn from the wide range; each sample has its own mask."""
        tokens = self.network.tokens
        ratio = torch.empty(()).uniform_(*self.settings.mask_ratio).item()
        order = torch.rand(batch, tokens, device=self.mean.device).argsort(1)
        return order[:, : max(1, int(tokens * (1 - ratio)))]

    def loss(self, predicted: Tensor, clean: Tensor, weights: Tensor) -> Tensor:
        """`predicted` is (passes, B, T, pose). The paper has only the first term."""
        error = predicted - clean
        loss = _huber(error, weights)
        if self.settings.velocity_weight:
            velocity = error.diff(dim=-2) * 5
            smoothness = _huber(velocity, weights) + _huber(velocity.diff(dim=-2), weights)
            loss = loss + self.settings.velocity_weight * smoothness
        if self.settings.reach_weight:
            points = self._points(torch.cat([predicted, clean[None]]))
            velocity = points.diff(dim=-3) * FPS / _USUAL_SPEED
            speed = (velocity.square().sum(-1) + 1e-4).sqrt()
            terms = (points / _USUAL_REACH, velocity, speed)
            loss = loss + self.settings.reach_weight * sum(_huber(t[:-1] - t[-1]) for t in terms)
        return loss

    def _points(self, normalised: Tensor) -> Tensor:
        """(..., 3, 3): both wrists against the hips, and a point ahead of the face."""
        channels = self.chain_channels
        vectors = normalised.index_select(-1, channels) * self.std[channels] + self.mean[channels]
        local = self.layout.rotations(vectors)
        origin = torch.zeros_like(normalised[..., :3])
        turns, places = forward_kinematics(
            local, origin, self.ends, parents=self.parents, offsets=self.offsets
        )
        return torch.cat([places[..., :2, :], 0.7 * turns[..., 2:, :, 2]], -2)


def _huber(error: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    return (huber_loss(error, torch.zeros_like(error), reduction="none") * weights).mean()
