"""The libraries that keep a job's main loops in their own code."""

from __future__ import annotations

# For a module: its loops, by function and the start of their names, each with two expressions in that
# function's frame. The first gives its iterations, and the second its callbacks, one of which may stop it
# early. Where the first is empty or fails, as it may in another version, the loop is read as a user's is. The
# module's other loops are left alone, but its tests for periodic work are followed.
Framework = dict[tuple[str, str], tuple[str, str]]

TRANSFORMERS_STEPS_LEFT = "self.state.max_steps - self.state.global_step"
TRANSFORMERS_CALLBACKS = "self.callback_handler.callbacks"
TRANSFORMERS: Framework = {
    ("_inner_training_loop", "for(epoch in"): ("num_train_epochs - epochs_trained", TRANSFORMERS_CALLBACKS),
    ("_run_epoch", "for(update_step in"): (
        f"min(num_update_steps_per_epoch - num_update_steps_trained, {TRANSFORMERS_STEPS_LEFT})",
        "",
    ),
    ("_inner_training_loop", "for(_ in range(total_updates"): (
        f"min(total_updates, {TRANSFORMERS_STEPS_LEFT})",
        "",
    ),
    ("evaluation_loop", "for(step, inputs in"): ("", ""),
}

LIGHTNING_BATCHES_LEFT = (
    "((t.max_steps - t.global_step) * t.accumulate_grad_batches if t.max_steps >= 0 else float('inf'))"
)
LIGHTNING: dict[str, Framework] = {
    "loops.fit_loop": {
        ("run", "while(not self.done"): (
            "(lambda t: min(t.max_epochs - t.current_epoch if t.max_epochs >= 0 else float('inf'),"
            f" -(-min({LIGHTNING_BATCHES_LEFT}, 1e18) // min(t.num_training_batches, 1e18))))(self.trainer)",
            "self.trainer.callbacks",
        )
    },
    "loops.training_epoch_loop": {
        ("run", "while(not self.done"): (
            f"(lambda t, done: min(t.num_training_batches - done, {LIGHTNING_BATCHES_LEFT}))"
            "(self.trainer, self.batch_progress.current.ready)",
            "",
        )
    },
    "loops.evaluation_loop": {("run", "while(True"): ("sum(self.max_batches) - data_fetcher.fetched", "")},
    "loops.prediction_loop": {("run", "while(True"): ("sum(self.max_batches)", "")},
    "callbacks.model_checkpoint": {},
}

KERAS_STEPS = ("-(-epoch_iterator.num_batches // self.steps_per_execution)", "")
KERAS: Framework = {
    ("fit", "for(epoch in"): ("epochs - initial_epoch", "callbacks.callbacks"),
    **{
        (name, start): KERAS_STEPS
        for name in ("fit", "evaluate")
        for start in ("for(begin_step,", "for(step,")
    },
}

FRAMEWORKS: dict[str, Framework] = {
    "transformers.trainer": TRANSFORMERS,
    "transformers.trainer_callback": {},
    **{
        f"{package}.{module}": loops
        for package in ("lightning.pytorch", "pytorch_lightning")
        for module, loops in LIGHTNING.items()
    },
    **{f"keras.src.backend.{backend}.trainer": KERAS for backend in ("jax", "tensorflow", "torch")},
}

# Those of their counters that are raised in modules which are not rewritten.
FRAMEWORK_TOTALS = {"ready", "started", "processed", "completed", "fetched", "last_epoch"}
