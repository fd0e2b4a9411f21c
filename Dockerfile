FROM python:3.12-slim

# A GPU worker adds cuda12 or cuda13. Their wheels hold CUDA and cuDNN; the driver comes from the host.
ARG EXTRAS=postgres

# Triton compiles its launchers as it runs, so a GPU worker needs a C compiler.
RUN case "${EXTRAS}" in *cuda*|*torch*) \
        apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/* ;; \
    esac
RUN --mount=type=bind,target=/source pip install --no-cache-dir "/source[${EXTRAS}]"
RUN useradd --create-home opwatch && install -d -o opwatch /var/lock/opwatch

USER opwatch
WORKDIR /home/opwatch
ENV OPWATCH_LOCK_DIR=/var/lock/opwatch
EXPOSE 8000
CMD ["opwatch", "serve", "--host", "0.0.0.0"]
