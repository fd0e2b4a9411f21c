FROM python:3.12-slim

# A GPU worker adds cuda12 or cuda13. Their wheels hold CUDA and cuDNN; the driver comes from the host.
ARG EXTRAS=postgres

RUN --mount=type=bind,target=/source pip install --no-cache-dir "/source[${EXTRAS}]"
RUN useradd --create-home opwatch && install -d -o opwatch /var/lock/opwatch

USER opwatch
WORKDIR /home/opwatch
ENV OPWATCH_LOCK_DIR=/var/lock/opwatch
EXPOSE 8000
CMD ["opwatch", "serve", "--host", "0.0.0.0"]
