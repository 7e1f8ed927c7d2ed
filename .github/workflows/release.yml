name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

concurrency:
  group: release

permissions: {}

jobs:
  image:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write # the image
    outputs:
      digest: ${{ steps.push.outputs.digest }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check that the tag is the package's version
        run: grep -Fx "__version__ = \"${GITHUB_REF_NAME#v}\"" src/driftgate/version.py
      - run: make image-test
      - uses: docker/setup-qemu-action@v4
        with:
          cache-image: false
      - uses: docker/setup-buildx-action@v4
        with:
          cache-binary: false
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: docker/metadata-action@v6
        id: image
        with:
          images: ghcr.io/${{ github.repository }}
          tags: |
            type=semver,pattern=v{{version}}
            type=semver,pattern=v{{major}}
      - uses: docker/build-push-action@v7
        id: push
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ steps.image.outputs.tags }}
          labels: ${{ steps.image.outputs.labels }}

  # The major tag, such as v0, gets one commit on top of the release, whose action.yml names the image.
  major-tag:
    needs: image
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # the tag
    env:
      DIGEST: ${{ needs.image.outputs.digest }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          fetch-depth: 0
      - name: Check that anyone can pull the image
        run: |
          if ! docker manifest inspect "ghcr.io/${GITHUB_REPOSITORY,,}@$DIGEST" >/dev/null; then
            echo "::error::The image cannot be pulled without a login. Make the package public, and run this job again."
            exit 1
          fi
      - name: Commit an action.yml that uses the image
        run: |
          image="docker://ghcr.io/${GITHUB_REPOSITORY,,}@$DIGEST"
          sed -i "s|^  image: Dockerfile$|  image: $image|" action.yml
          grep -Fx "  image: $image" action.yml
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git commit --quiet --message "Use the prebuilt image of $GITHUB_REF_NAME" action.yml
      - name: Move the major tag
        env:
          TOKEN: ${{ github.token }}
        run: |
          major=${GITHUB_REF_NAME%%.*}
          newest=$(git tag --list --sort=version:refname | grep -Ex "$major\.[0-9]+\.[0-9]+" | tail -n 1)
          if [ "$newest" != "$GITHUB_REF_NAME" ]; then
            echo "$major stays where it is, since $newest is newer."
            exit 0
          fi
          login=$(printf 'x-access-token:%s' "$TOKEN" | base64 --wrap=0)
          git -c http.extraHeader="Authorization: Basic $login" push --force origin "HEAD:refs/tags/$major"
