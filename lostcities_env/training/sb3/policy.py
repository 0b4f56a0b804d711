"""Our colour-sharing network as a policy for `MaskablePPO`."""

import warnings
from dataclasses import replace
from itertools import product
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import CombinedExtractor
from torch import Tensor

from ..._core import layout
from ..._core.actions import DRAW_DECK, action_count, by_card, join_turn
from ...agents.policy.architecture import TABLE, Encoder, Shape, table_block
from ...envs.spaces import RULES_ATTRIBUTE
from ...errors import InputError
from ...game.rules import COLOR_COUNTS, NAMED, Rules
from ..network import Network, turn_log_probabilities
from ..network.encoder_checks import warn_if_invalid
from ..ppo.soap import Soap

_IDLE_ARGUMENTS = {
    "net_arch": {"pi": [64, 64], "vf": [64, 64]},
    "activation_fn": torch.nn.Tanh,
    "features_extractor_class": CombinedExtractor,
    "features_extractor_kwargs": {},
    "share_features_extractor": True,
}


def rules_of_model(model: Any) -> Rules:
    """The game that a model trains on, from its environment or else from its saved spaces."""
    colors, _ = colors_and_turns(model.observation_space, model.action_space)
    env = getattr(model, "env", None)
    if env is not None and env.has_attr("rules"):
        rules = env.get_attr("rules")[0]
    else:
        rules = Rules.of(getattr(model.observation_space, RULES_ATTRIBUTE, None), colors=colors)
    if str(rules) in NAMED:  # a named game's closing turn is one of its rules
        return rules
    return replace(rules, piles_close_after=Rules.piles_close_after)  # it only speeds up training


def colors_and_turns(observation_space: Any, action_space: Any) -> tuple[int, bool]:
    """The colours, and whether turns are whole, of the environment that has these spaces."""
    if isinstance(observation_space, spaces.Dict) and "observation" in observation_space.spaces:
        for colors, whole_turn in product(COLOR_COUNTS, (False, True)):
            actions = spaces.Discrete(action_count(colors, whole_turn))
            size = layout.observation_size(colors)
            if observation_space["observation"].shape == (size,) and action_space == actions:
                return colors, whole_turn
    raise InputError(
        f"these spaces (observations of shape {observation_space.shape}, actions {action_space}) "
        "are not those of LostCities-v0. Train on the environment without wrappers that change "
        "its spaces, or apply them yourself inside lc.ObservationAgent"
    )


class ColorSharingPolicy(MaskableActorCriticPolicy):
    """Our network and optimiser as a policy for `MaskablePPO`, with `whole_turn=True`.

    It reads the mask from the observation, so it never plays an illegal action, even when
    `predict` is called without `action_masks`. It scales its own inputs: do not normalise them.

    Args:
        width: As `network.width` in a config. Give it, and those below, in `policy_kwargs`.
        blocks: As `network.blocks`.
        gated: As `network.gated`.
        critic_blocks: As `network.critic_blocks`.
        encoder: As `network.encoder`.
        encoder_options: As `network.encoder_options`.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Any,
        width: int = 48,
        blocks: int = 2,
        gated: bool = False,
        critic_blocks: int = 0,
        encoder: str | None = None,
        encoder_options: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        colors, whole_turn = colors_and_turns(observation_space, action_space)
        if not whole_turn:
            raise InputError("ColorSharingPolicy needs an environment made with whole_turn=True")
        for name, default in _IDLE_ARGUMENTS.items():
            if kwargs.get(name) not in (None, default):
                message = f"{name} has no effect on this policy; set width, blocks or encoder"
                if hasattr(observation_space, RULES_ATTRIBUTE):
                    raise InputError(message)
                warnings.warn(message, stacklevel=2)  # a model that was stored with it must load
        own = Encoder(encoder, encoder_options or {}, colors) if encoder else None
        if own:
            warn_if_invalid(own, width, [colors], torch.device("cpu"))
        self.shape = Shape(width, blocks, gated, critic_blocks, own)
        kwargs = {"optimizer_class": Soap, "features_extractor_class": CombinedExtractor, **kwargs}
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def _build(self, lr_schedule: Any) -> None:
        # No head counts as trained, since the user chooses the reward's units.
        self.network = Network(self.shape, heads=())
        self.network.critic_hidden.requires_grad_(False)  # SB3's critic sees no hidden cards
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.network.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self.shape.settings()

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_p, values = self._evaluate(obs, action_masks)
        if deterministic:  # the card and then the draw, as a saved policy chooses
            turns = by_card(log_p)
            cards = turns.logsumexp(2).argmax(1)
            draws = turns.argmax(2).gather(1, cards[:, None])[:, 0]
            actions = join_turn(cards, DRAW_DECK + draws, colors=turns.shape[2] - 1)
        else:
            actions = torch.multinomial(log_p.exp(), 1)[:, 0]
        return actions, values, log_p.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_p, values = self._evaluate(obs, action_masks)
        return values, log_p.gather(1, actions[:, None])[:, 0], -(log_p.exp() * log_p).sum(1)

    def predict_values(self, obs: Any) -> Tensor:
        return self._evaluate(obs, None)[1]

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        return self.forward(observation, deterministic, action_masks)[0]

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        log_p, _ = self._evaluate(obs, action_masks)
        return MaskableCategoricalDistribution(log_p.shape[1]).proba_distribution(log_p)

    def _evaluate(self, obs: dict[str, Tensor], action_masks: Any) -> tuple[Tensor, Tensor]:
        """The log-probability of every whole turn [games, actions], and the values [games, 1]."""
        observations = obs["observation"]
        masks = obs["action_mask"] != 0
        if action_masks is not None:
            masks &= torch.as_tensor(action_masks, device=self.device).reshape(masks.shape) != 0
        traced = torch.jit.is_tracing()  # type: ignore[attr-defined]
        checks = not (traced or torch.compiler.is_compiling())
        if checks and (table_block(observations)[:, TABLE["slot_ranks"]] % 1).any():
            raise InputError("ColorSharingPolicy reads raw observations; use norm_obs=False")
        colors = by_card(masks).shape[2] - 1
        unknown = observations.new_zeros(masks.shape[0], colors * layout.PRIVILEGED_WIDTH)
        outputs = self.network.outputs(observations, masks, privileged=unknown)
        values = outputs.margins.sum(1, keepdim=True)
        if checks and not (outputs.draw_logits.sum() + values.sum()).isfinite():
            raise FloatingPointError("the network's outputs are not finite")
        return turn_log_probabilities(outputs, masks), values
