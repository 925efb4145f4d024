# Each target trains briefly with one library. They need different versions of Gymnasium and PettingZoo, so each
# has an environment of its own, under VENVS. They are large, so `.ci/run` leaves them out.
PYTHON ?= python3
VENVS ?= .
TORCH ?= torch==2.13.0
LIBRARIES = rllib torchrl tianshou agilerl
# Nothing reports home, and Ray may not start itself.
OFFLINE = WANDB_MODE=disabled HF_HUB_DISABLE_TELEMETRY=1 RAY_USAGE_STATS_ENABLED=0 RAY_ENABLE_AUTO_CONNECT=0

NEEDS_rllib = "ray[rllib]==2.61.0" pytest pytest-socket hypothesis
NEEDS_torchrl = torchrl==0.15.0
NEEDS_tianshou = tianshou==2.1.0
# AgileRL 2.58 imports peft without asking for it.
NEEDS_agilerl = agilerl==2.58.0 peft
NEEDS_flan_t5 = transformers==5.27.1 sentencepiece
NEEDS_trl = trl==1.21.0 transformers==5.27.1 pytest pytest-socket hypothesis
NEEDS_openenv = openenv==0.10.0 pytest pytest-socket hypothesis
THEN_rllib = $(OFFLINE) $(VENVS)/.venv-rllib/bin/python -m pytest -q tests/env/test_rllib.py

.PHONY: libraries $(LIBRARIES) flan_t5 openenv trl

libraries: $(LIBRARIES)

$(LIBRARIES): %: $(VENVS)/.venv-%/installed
	$(OFFLINE) $(VENVS)/.venv-$*/bin/python integrations/train_$*.py
	$(THEN_$*)

# A small language model as a TextAgent. It downloads about 300 MB from Hugging Face.
flan_t5: $(VENVS)/.venv-flan_t5/installed
	$(OFFLINE) $(VENVS)/.venv-flan_t5/bin/python integrations/play_flan_t5.py

# GRPO on graded decisions. It downloads about 270 MB from Hugging Face.
trl: $(VENVS)/.venv-trl/installed
	$(OFFLINE) $(VENVS)/.venv-trl/bin/python -m pytest -q tests/env/test_trl.py
	$(OFFLINE) $(VENVS)/.venv-trl/bin/python integrations/train_trl.py

# OpenEnv's clients against `poker openenv`, on loopback.
openenv: TORCH =
openenv: $(VENVS)/.venv-openenv/installed
	$(OFFLINE) $(VENVS)/.venv-openenv/bin/python -m pytest -q tests/env/test_openenv.py

$(VENVS)/.venv-%/installed: pyproject.toml integrations/libraries.mk
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable . $(TORCH) $(NEEDS_$*)
	touch $@
