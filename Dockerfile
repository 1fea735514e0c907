FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# curl is for the health check.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin bowsprit \
    && install -d -o bowsprit -g bowsprit /var/lib/bowsprit
COPY --from=build /src/target/release/bowsprit /usr/local/bin/bowsprit

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# The default SQLite database is created here.
WORKDIR /var/lib/bowsprit
ENV BOWSPRIT_LISTEN=0.0.0.0:8888
EXPOSE 8888
HEALTHCHECK --interval=15s --timeout=8s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8888/readyz"]
ENTRYPOINT ["bowsprit"]
CMD ["serve"]
