import type { PayloadIndex } from '../../core/generated/index.ts';
import { stringifyJson, type JsonObject } from '../../core/json/json.ts';
import { fields, mapping, mappings, text, texts } from '../../core/json/view.ts';
import { contentOf, describe, jsonContent, OCI_INDEX, OCI_MANIFEST, type Content } from '../../oci/content.ts';
import { CYCLONEDX } from '../sbom.ts';
import type { BaseImage } from './base.ts';
import { GZIP_LAYER, PROGRAM_PATH, type Layer } from './layers.ts';

export const PAYLOAD_DIGEST = 'dev.bindata.payload-digest';

/** An OCI manifest names the same bytes by other types than Docker's. */
const OCI_TYPES = new Map([
  ['application/vnd.docker.image.rootfs.diff.tar.gzip', GZIP_LAYER],
  ['application/vnd.docker.image.rootfs.diff.tar', 'application/vnd.oci.image.layer.v1.tar'],
]);
/** Numeric, so that the kubelet can enforce runAsNonRoot. */
const USER = '65532:65532';

export type Recipe = {
  readonly index: PayloadIndex;
  /** The name of the base, and the digest that it stands for. */
  readonly base: { readonly name: string; readonly digest: string };
  readonly layers: readonly Layer[];
  readonly created: Date;
};

/** `contents` are all the manifests and blobs that the base does not have. */
export type Built = { readonly root: Content; readonly contents: readonly Content[] };

const configView = fields({ config: mapping, history: mappings, rootfs: fields({ diff_ids: texts }) });

function annotationsFor({ index, base, created }: Recipe, baseDigest: string): JsonObject {
  return {
    'org.opencontainers.image.title': index.name,
    'org.opencontainers.image.description': `Installs and updates the operators of ${index.name}.`,
    'org.opencontainers.image.version': index.version,
    'org.opencontainers.image.created': created.toISOString(),
    'org.opencontainers.image.base.name': base.name,
    'org.opencontainers.image.base.digest': baseDigest,
    [PAYLOAD_DIGEST]: index.digest,
  };
}

function configFor({ config: whole, node, digest }: BaseImage, recipe: Recipe): JsonObject {
  const { config = {}, history, rootfs } = configView(whole);
  const created = recipe.created.toISOString();
  const steps = recipe.layers.map(({ comment }) => ({ created, created_by: 'bindata publish', comment }));
  const Labels = { ...mapping(config['Labels']), ...annotationsFor(recipe, digest) };
  return {
    ...whole,
    created,
    config: { ...config, Labels, User: USER, Entrypoint: [node, PROGRAM_PATH], Cmd: ['controller'] },
    rootfs: { type: 'layers', diff_ids: [...rootfs.diff_ids, ...recipe.layers.map(({ diffId }) => diffId)] },
    // A history has to tell of every layer or of none.
    history: history.length > 0 ? [...history, ...steps] : undefined,
  };
}

function imageOn(base: BaseImage, recipe: Recipe): Built {
  const config = jsonContent(configFor(base, recipe), 'application/vnd.oci.image.config.v1+json');
  const lower = base.layers.map((it) => ({
    ...it,
    mediaType: OCI_TYPES.get(text(it['mediaType']) ?? '') ?? it['mediaType'],
  }));
  const layers = [...lower, ...recipe.layers.map(describe)];
  const annotations = annotationsFor(recipe, base.digest);
  const manifest = { schemaVersion: 2, mediaType: OCI_MANIFEST, config: describe(config), layers, annotations };
  const root = jsonContent(manifest, OCI_MANIFEST);
  return { root, contents: [root, config, ...recipe.layers] };
}

/** An index if the base is one, so that a runtime still sees which platforms there are. */
export function buildImage(bases: readonly BaseImage[], recipe: Recipe): Built {
  const images = bases.map((base) => ({ base, ...imageOn(base, recipe) }));
  const single = images.find(({ base }) => base.digest === recipe.base.digest);
  if (single) return single;
  const manifests = images.map(({ base, root }) => ({ ...describe(root), platform: base.platform }));
  const annotations = annotationsFor(recipe, recipe.base.digest);
  const root = jsonContent({ schemaVersion: 2, mediaType: OCI_INDEX, manifests, annotations }, OCI_INDEX);
  return { root, contents: [root, ...images.flatMap(({ contents }) => contents)] };
}

/** A referrer, so that the list does not change the image's digest. */
export function attachSbom(sbom: JsonObject, image: Content): Built {
  const config = jsonContent({}, 'application/vnd.oci.empty.v1+json');
  const document = contentOf(Buffer.from(`${stringifyJson(sbom, 2)}\n`), CYCLONEDX);
  const layers = [{ ...describe(document), annotations: { 'org.opencontainers.image.title': 'sbom.cdx.json' } }];
  const parts = { artifactType: CYCLONEDX, config: describe(config), layers, subject: describe(image) };
  const root = jsonContent({ schemaVersion: 2, mediaType: OCI_MANIFEST, ...parts }, OCI_MANIFEST);
  return { root, contents: [root, config, document] };
}
