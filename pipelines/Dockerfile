# An image for the workers of Dataflow, Flink or Spark. From the root of a checkout:
#   docker build --file pipelines/Dockerfile --tag IMAGE .
# The Python and Beam versions must be those of the machine that runs `wnc build`.
ARG BEAM=2.79.0
FROM apache/beam_python3.14_sdk:${BEAM}

COPY pyproject.toml constraints.txt README.md LICENSE /wnc/
COPY wnc /wnc/wnc
COPY pipelines /wnc/pipelines
COPY models /wnc/models
COPY crowd /wnc/crowd

# Add `models` for a transformer scorer.
ARG EXTRAS=gcp,s3
RUN pip install --no-cache-dir --constraint /wnc/constraints.txt "/wnc[${EXTRAS}]"

# The spaCy models are part of the image, since workers may have no route to the internet.
ARG LANGUAGES="en pt"
ENV XDG_CACHE_HOME=/opt/cache
RUN for code in ${LANGUAGES}; do \
        python -c "from wnc.languages import load_language; \
from wnc.mining.language_model import model_folder; model_folder(load_language('$code'))" || exit 1; \
    done
