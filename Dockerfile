ARG BUILD_IMAGE=rust:1.95-bookworm
ARG RUN_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
# `release` builds in less time, and the binary is larger.
ARG PROFILE=dist
WORKDIR /src

# The dependencies have a layer of their own, which lasts until one of these two files changes.
# Empty files stand in for the targets. Cleaning keeps Cargo from taking them for the real ones.
COPY Cargo.toml Cargo.lock ./
RUN mkdir src benches \
    && touch src/lib.rs benches/soak.rs benches/perf.rs \
    && cargo build --locked --profile "$PROFILE" \
    && cargo clean --package bowsprit --profile "$PROFILE" \
    && rm -r src benches

COPY . .
RUN cargo install --locked --path . --profile "$PROFILE" --root /out

FROM ${RUN_IMAGE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin bowsprit \
    && install -d -o bowsprit -g bowsprit /var/lib/bowsprit
COPY --from=build /out/bin/bowsprit /usr/local/bin/bowsprit

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# The default SQLite database is created here.
WORKDIR /var/lib/bowsprit
ENV BOWSPRIT_LISTEN=0.0.0.0:8888
EXPOSE 8888
HEALTHCHECK --interval=15s --timeout=8s --start-period=30s CMD ["bowsprit", "health"]
ENTRYPOINT ["bowsprit"]
CMD ["serve"]
