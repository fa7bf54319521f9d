# An image for Prow and the like: simctl with its components built, and Go for a provider's checkout.
# Its context is dist/; see make image.
ARG BASE_IMAGE=golang:1.26
FROM ${BASE_IMAGE}
ARG TARGETARCH
ADD simctl-full_*_linux_${TARGETARCH}.tar.gz /opt/
RUN ln -s /opt/simctl/simctl /usr/local/bin/simctl && simctl version
