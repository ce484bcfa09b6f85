"""LMKL-Net as a scikit-learn classifier."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, fields
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sklearn.utils import check_random_state
from sklearn.utils.validation import column_or_1d
from torch import Tensor

from reproduce.core.devices import resolve_device
from reproduce.core.errors import InputError
from reproduce.core.estimator import StackClassifier, class_weights
from reproduce.core.folds import stratified_split
from reproduce.core.scoring import unweighted
from reproduce.core.stack import Array, Stack
from reproduce.core.validation import as_stack, check_choice, check_number
from reproduce.lmklnet.arithmetic import own_arithmetic
from reproduce.lmklnet.batches import Batches
from reproduce.lmklnet.checkpoint import Checkpoint, fingerprint
from reproduce.lmklnet.losses import LOSSES
from reproduce.lmklnet.network import ACTIVATIONS, Architecture, Network
from reproduce.lmklnet.training import UNSEEN, Schedule, Trainer, map_batches

GATES = ("attention", "hidden", "constant", "none", "agreement")
_FREE_ON_RESUMING = ("device", "verbose", "tf32", "cache_size")  # they change the rounding at most


class LMKLNet(StackClassifier):
    """Localized multiple kernel learning with an attention network and a perceptron.

    For a sample z with kernel values K(z), of shape (n_train, n_kernels), the class scores are
    g(Σ_m h(K(z)) ⊗ K(z)) (Eq. 9). The gate h gives every entry a weight, and g is a perceptron.
    Adam trains both, by default on the cross-entropy. The stack is read a batch at a time, so it
    may be a memory map or a lazy stack of any size.

    Parameters
    ----------
    hidden : int, default=256
        Width of the hidden layers.
    epochs : int, default=200
        Passes over the training samples.
    batch_size : int, default=256
        Samples in a step, at most; an epoch's batches are of near-equal size.
    lr : float, default=1e-3
        Adam's learning rate.
    shared : bool, default=True
        Whether h and g share their first layer (Fig. 2) or have one each (Fig. 1).
    gate : {"attention", "hidden", "constant", "none", "agreement"}, default="attention"
        The paper's gate, which weighs the kernel values; another reading of its Fig. 2, which
        weighs the shared layer's outputs; one learned weight for each kernel (§3.2); the average
        kernel; or, not in the paper, weights for each sample from how well its kernels agree with
        each other. The last is for three or more views of which some may be corrupt.
    anchors : int or None, default=None
        Keep the kernel columns of this many training samples only, drawn at random within the
        classes. An epoch's cost then grows as n_train, not as its square. Not in the paper.
    device : str, default="auto"
        ``"cpu"``, ``"cuda"``, ``"cuda:N"`` or ``"mps"``. ``"auto"`` takes CUDA, then MPS, then
        the CPU.
    random_state : int, RandomState or None, default=None
        Seeds the weights, the batches and the anchors. A seed gives the same result each time on
        one device with one number of threads.
    head : {"mlp", "nonnegative"}, default="mlp"
        ``"nonnegative"`` scores each class against the rest as Σ_i α_i y_i K(z, x_i) + b with
        α ≥ 0. With ``gate="constant"`` that is SimpleMKL's decision function (Eq. 6, §3.2).
    group_sparsity : float, default=0.0
        After each step, the root mean square of each column of g's first layer shrinks by this
        share of the learning rate, and stops at zero (§3.2). Short fits need more: try 0.1 to 0.6.
    rescale : bool, default=True
        Multiply h by n_train × n_kernels, so that its mean is 1. Not in the paper.
    lr_decay : bool, default=True
        Lower the learning rate to zero along a half cosine. Not in the paper.
    mixed_precision : bool, default=False
        Train with the attention gate's matrix products in bfloat16, for GPUs that have it.
    verbose : bool, default=False
        Show a progress bar on standard error.
    activation : {"relu", "elu", "tanh", "sigmoid"}, default="relu"
        The activation function of every hidden layer, in h and in g (§3.2).
    extra_layers : int, default=0
        Hidden layers to add to the two of g (§3.2).
    loss : {"cross_entropy", "hinge", "squared"}, default="cross_entropy"
        The hinge is Crammer and Singer's, and the squared error is against one-hot labels (§4).
        With either, ``predict_proba`` ranks the classes but is not calibrated.
    weight_decay : float, default=0.0
        This multiple of every parameter is added to its gradient: an L2 penalty (§4).
    tf32 : bool, default=False
        Train with the gate's large matrix products in TensorFloat-32, on CUDA devices that have
        it. Elsewhere it has no effect.
    cache_size : float or None, default=None
        The MB of the device's memory in which a stack may be kept between epochs; an evaluation
        set may take as much again. ``None`` is a quarter of a CUDA device's free memory, and
        elsewhere 268 MB, or up to 2,000 MB for the average kernel of ``gate="none"``.
    class_weight : dict, "balanced" or None, default=None
        Each class's weight in the training loss, as in scikit-learn. ``eval_loss`` and
        ``predict_proba`` are unweighted.

    Attributes
    ----------
    history_ : dict of ndarray of shape (epochs,)
        ``loss`` and ``accuracy`` (0 to 1), averaged over each epoch's steps, and the ``seconds``
        that those steps took. With an evaluation set, also ``eval_loss`` and ``eval_accuracy``.
    anchors_ : ndarray of int
        The training samples whose columns the network reads: all, without ``anchors``.
    support_ : ndarray of int
        Those of them that g's first layer still uses after ``group_sparsity``.
    architecture_ : dict
        The network's sizes and kind.
    state_ : dict of ndarray
        The network's weights.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.pipeline import make_pipeline
    >>> from reproduce.kernels import RBFBank
    >>> X, y = load_iris(return_X_y=True)
    >>> model = make_pipeline(RBFBank(), LMKLNet(epochs=30, random_state=0))
    >>> model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    state_: dict[str, Array]

    def __init__(
        self,
        hidden: int = 256,
        epochs: int = 200,
        batch_size: int = 256,
        lr: float = 1e-3,
        shared: bool = True,
        gate: str = "attention",
        anchors: int | None = None,
        device: str = "auto",
        random_state: Any = None,
        *,
        head: str = "mlp",
        group_sparsity: float = 0.0,
        rescale: bool = True,
        lr_decay: bool = True,
        mixed_precision: bool = False,
        verbose: bool = False,
        activation: str = "relu",
        extra_layers: int = 0,
        loss: str = "cross_entropy",
        weight_decay: float = 0.0,
        tf32: bool = False,
        cache_size: float | None = None,
        class_weight: Any = None,
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.lr = lr
        self.shared = shared
        self.gate = gate
        self.anchors = anchors
        self.device = device
        self.random_state = random_state
        self.head = head
        self.group_sparsity = group_sparsity
        self.rescale = rescale
        self.lr_decay = lr_decay
        self.mixed_precision = mixed_precision
        self.verbose = verbose
        self.activation = activation
        self.extra_layers = extra_layers
        self.loss = loss
        self.weight_decay = weight_decay
        self.tf32 = tf32
        self.cache_size = cache_size
        self.class_weight = class_weight

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "state_")

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        eval_set: tuple[Any, Any] | None = None,
        checkpoint: str | Path | None = None,
        timeout: float | None = None,
    ) -> Self:
        """Train on a stack of shape (n_train, n_train, n_kernels).

        Parameters
        ----------
        X, y
            The training stack and its labels.
        eval_set
            A stack of other samples against the training samples, and their labels, to score
            after every epoch. It does not affect the fit.
        checkpoint
            A file to save the fit to between epochs. If it exists, the fit resumes from it, and
            ends as an uninterrupted one would. A file made with other data or settings is refused.
        timeout
            Seconds for this call. If another epoch would not end within them, the fit saves its
            checkpoint and raises ``TimeoutError``. It always trains for one epoch at least.
        """
        if timeout is not None:
            check_number("timeout", timeout, 0)
        deadline = time.monotonic() + (np.inf if timeout is None else timeout)
        settings, device = self._checked_settings(), resolve_device(self.device)
        if hasattr(self, "state_"):  # a failed fit must not leave old weights under new classes
            del self.state_
        Ks, labels = self._check_fit(X, y)
        self.class_weight_ = class_weights(self.class_weight, self.classes_, labels, positive=False)
        if not self.class_weight_.any():
            raise ValueError("class_weight must be above 0 for some class.")
        if self.class_weight is not None:
            settings["class_weight"] = self.class_weight_.tolist()
        if checkpoint is not None and (self.repaired_.size or (self.kernel_scales_ != 1).any()):
            Ks = self._as_it_began(Path(checkpoint).expanduser(), as_stack(X), labels)
        held_out = None if eval_set is None else self._check_eval_set(eval_set)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        store = None
        if checkpoint is not None:
            data = {
                "training data": fingerprint(Ks, labels),
                "evaluation data": held_out and fingerprint(*held_out),
            }
            fixed = {name: x for name, x in settings.items() if name not in _FREE_ON_RESUMING}
            store = Checkpoint(Path(checkpoint).expanduser(), fixed | data)
            seed = seed if store.seed is None else store.seed

        self.anchors_ = stratified_split(labels, self.anchors or len(labels), seed)[0]
        sizes = (len(self.anchors_), self.n_kernels_, len(self.classes_))
        shape = {field.name: settings[field.name] for field in fields(Architecture)[len(sizes) :]}
        network = Network(Architecture(*sizes, **shape))
        network.initialise(torch.tensor(labels[self.anchors_]), seed)
        schedule = Schedule(**{field.name: settings[field.name] for field in fields(Schedule)})

        def batches(stack: Stack) -> Batches:
            average = self.gate == "none"
            return Batches(
                stack, self.anchors_, device, average=average, cache_size=self.cache_size
            )

        with own_arithmetic():
            trainer = Trainer(network, batches(Ks), labels, schedule, seed)
            self._train(trainer, held_out and (batches(held_out[0]), held_out[1]), store, deadline)
        self._keep(trainer)
        return self

    def _as_it_began(self, checkpoint: Path, given: Stack, labels: Array) -> Stack:
        """The stack to resume on. The first release's fits took their kernels as given."""
        with suppress(InputError):
            began = Checkpoint(checkpoint, {"training data": fingerprint(given, labels)})
            if began.seed is not None:
                self.kernel_scales_[:] = 1
                self.repaired_, self._projections = self.repaired_[:0], self._projections[:0]
        return self._conformed(given)

    def _train(
        self,
        trainer: Trainer,
        evaluation: tuple[Batches, Array] | None,
        store: Checkpoint | None,
        deadline: float,
    ) -> None:
        if store:
            store.restore(trainer)
        done = len(trainer.history)
        epochs: Iterable[int] = range(done, self.epochs)
        if self.verbose:
            from tqdm import tqdm

            epochs = bar = tqdm(epochs, "LMKL-Net", self.epochs, initial=done, unit="epoch")
        for epoch in epochs:
            start = time.monotonic()
            trainer.run_epoch(evaluation)
            now = time.monotonic()
            out_of_time = epoch + 1 < self.epochs and now + (now - start) > deadline
            if store:
                store.save(trainer, force=out_of_time)
            if out_of_time:
                raise TimeoutError(f"Time ran out after epoch {epoch + 1} of {self.epochs}.")
            if self.verbose:
                shown = {name: x for name, x in trainer.history[-1].items() if name != "seconds"}
                bar.set_postfix(shown, refresh=False)
        trainer.calibrate()

    def _keep(self, trainer: Trainer) -> None:
        network, history = trainer.network, trainer.history
        state = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
        if not all(np.isfinite(values).all() for values in state.values()):
            raise trainer.divergence("The network's weights", len(history))
        self.history_ = {name: np.array([epoch[name] for epoch in history]) for name in history[0]}
        self.support_ = self.anchors_[state["first"].any(axis=0)]
        if not len(self.support_):
            raise ValueError(
                f"group_sparsity={self.group_sparsity} removed every training sample; lower it."
            )
        self.architecture_ = asdict(network.architecture)
        self.state_ = state

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities, in float32, for a stack of shape (n_samples, n_train, n_kernels)."""
        return unweighted(self._shares(X), self.class_weight_).astype(np.float32)

    def predict(self, X: Any) -> Array:
        """The most probable class of each sample, once the classes are weighted."""
        best = self._shares(X).argmax(axis=1)
        return self.classes_[best]

    def _shares(self, X: Any) -> Array:
        return self._apply(X, lambda network, block: network(block).softmax(dim=1))

    def kernel_weights(self, X: Any) -> Array:
        """Each sample's gate summed over the training samples (§4.1).

        The shape is (n_samples, n_kernels), and each row sums to 1.
        """
        return self._apply(X, lambda network, block: network.attention(block).sum(dim=2))

    @property
    def weights_(self) -> Array:
        """The kernels' weights, where all samples share them: with a constant gate, or none."""
        if self.architecture_["gate"] not in ("constant", "none"):
            raise AttributeError("This gate weighs kernels sample by sample: see kernel_weights.")
        weights = np.exp(self.state_.get("gate_logits", np.zeros(self.n_kernels_)), dtype=float)
        return weights / weights.sum()

    def _apply(self, X: Any, function: Callable[[Network, Tensor], Tensor]) -> Array:
        """Rows of shares, from a network rebuilt out of ``state_``."""
        Ks, device = self._check_predict(X), resolve_device(self.device)
        network = Network(Architecture(**self.architecture_))
        network.load_state_dict({name: torch.tensor(x) for name, x in self.state_.items()})
        network.to(device).eval()
        with own_arithmetic():
            batches = Batches(Ks, self.anchors_, device, average=False, cache_size=0)
            values = map_batches(lambda block: function(network, block), batches, self.batch_size)
        shares = values.cpu().numpy().astype(np.float64)
        if not (finite := np.isfinite(shares).all(axis=1)).all():
            raise ValueError(
                f"Row {np.argmin(finite)} (counted from 0) overflows the network's float32 "
                "arithmetic. Scale it as the training samples were scaled."
            )
        return shares / shares.sum(axis=1, keepdims=True)

    def _checked_settings(self) -> dict[str, Any]:
        """The parameters, in plain types."""
        settings = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in self.get_params(deep=False).items()
        }
        for name, least in (("hidden", 1), ("epochs", 1), ("batch_size", 2), ("extra_layers", 0)):
            check_number(name, settings[name], least, integer=True)
        if self.anchors is not None:
            check_number("anchors", self.anchors, 1, integer=True)
        check_number("lr", self.lr, 0, above=True)
        check_number("group_sparsity", self.group_sparsity, 0, 1)
        check_number("weight_decay", self.weight_decay, 0)
        if self.cache_size is not None:
            check_number("cache_size", self.cache_size, 0)
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice("loss", self.loss, LOSSES)
        check_choice("gate", self.gate, GATES)
        check_choice("head", self.head, ("mlp", "nonnegative"))
        for name in ("shared", "rescale", "lr_decay", "mixed_precision", "tf32"):
            check_choice(name, settings[name], (True, False))
        if self.head != "mlp" and (self.gate == "hidden" or self.extra_layers):
            raise ValueError("gate='hidden' and extra_layers need the layers of head='mlp'.")
        if self.gate == "hidden" and not self.shared:
            raise ValueError("gate='hidden' weighs the shared layer's outputs: use shared=True.")
        if not isinstance(self.random_state, Integral):
            settings["random_state"] = None  # a resumed fit takes its seed from the checkpoint
        return settings

    def _check_eval_set(self, eval_set: Any) -> tuple[Stack, Array]:
        if not isinstance(eval_set, tuple | list) or len(eval_set) != 2:
            raise ValueError("eval_set must be one pair: a kernel stack and its labels.")
        Ks, y = as_stack(eval_set[0]), column_or_1d(eval_set[1])
        expected = (len(y), self.n_features_in_, self.n_kernels_)
        if Ks.shape != expected:
            raise ValueError(
                f"eval_set has {len(y)} labels, so its stack must have shape {expected}, new "
                f"samples against training samples; got {Ks.shape}."
            )
        position = {label: index for index, label in enumerate(self.classes_.tolist())}
        labels = np.array([position.get(label, UNSEEN) for label in y.tolist()])
        if (labels == UNSEEN).all():
            raise ValueError("None of the labels in eval_set is a class of the training set.")
        return self._conformed(Ks), labels
