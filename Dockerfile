FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1

# LightGBM needs OpenMP. Debian serves only a package's newest version, so a pin would break.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 paretoscope \
    && install --directory --owner 1000 --group 1000 /data /data/studies

WORKDIR /src
COPY requirements.txt ./
RUN pip install --requirement requirements.txt
COPY . ./
RUN pip install --no-deps .

USER 1000
ENV HF_HOME=/data/huggingface
WORKDIR /data
EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8501/_stcore/health')"]
ENTRYPOINT ["paretoscope"]
CMD ["--host", "0.0.0.0", "--port", "8501"]
