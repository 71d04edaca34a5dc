# The image for charts/remuda: docker build --tag NAME .

FROM rust:1.95-slim-trixie AS build
WORKDIR /src
COPY . .
ENV CARGO_PROFILE_RELEASE_STRIP=symbols
# The loader reads every relocation into the agent's memory, so they are packed. That needs glibc 2.36.
RUN cargo rustc --release --locked --package remuda --bin remuda --features aws -- -C link-arg=-Wl,-z,pack-relative-relocs

# It has the build stage's glibc, CA certificates and time zones, and no shell.
FROM gcr.io/distroless/cc-debian13:nonroot
LABEL org.opencontainers.image.title="Remuda" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY LICENSE NOTICE /usr/share/doc/remuda/
COPY --from=build /src/target/release/remuda /usr/local/bin/remuda
# By number, so that a kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/remuda"]
