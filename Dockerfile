# On ARM, EconML has no wheel. Its source needs this image's compiler, and Python 3.12 or later.
FROM python:3.12 AS build

RUN python -m pip install --no-cache-dir uv && python -m venv /opt/whyfore
WORKDIR /src
COPY requirements-hosting.txt .
RUN uv pip install --python /opt/whyfore --no-cache --compile-bytecode -r requirements-hosting.txt
COPY . .
RUN uv pip install --python /opt/whyfore --no-cache --compile-bytecode --no-deps .

FROM python:3.12-slim

# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 10001 whyfore && install -d -o whyfore -g whyfore /data /storage
COPY --from=build /opt/whyfore /opt/whyfore
ENV PATH=/opt/whyfore/bin:$PATH

USER whyfore
WORKDIR /home/whyfore
ENV WHYFORE_HOME=/data NUMBA_CACHE_DIR=/data/compiled
VOLUME /data
EXPOSE 8501
HEALTHCHECK --start-period=20s CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/health', timeout=5)"]
CMD ["whyfore", "--address", "0.0.0.0", "--port", "8501", "--no-browser"]
