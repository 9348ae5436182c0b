# From the repository's root: docker build -f deploy/Dockerfile -t trueshelf .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /var/lib/trueshelf trueshelf
COPY --from=build /source/target/release/trueshelf /usr/local/bin/
# glibc otherwise keeps freed memory for each thread.
ENV MALLOC_ARENA_MAX=2
USER 10001
WORKDIR /var/lib/trueshelf
EXPOSE 8420
ENTRYPOINT ["trueshelf"]
CMD ["run"]
