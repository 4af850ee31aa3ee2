# The packed installer, for the file stages and the waits. Build it from the top of the repository:
#   docker build -f images/installer/Dockerfile -t openshift-install .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
RUN make build

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/openshift-install /usr/local/bin/
RUN install -d -o 1000 -g 1000 /output
USER 1000:1000
ENV XDG_CACHE_HOME=/tmp/cache
WORKDIR /output
ENTRYPOINT ["openshift-install"]
