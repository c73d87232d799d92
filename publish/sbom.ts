/** The list of what a payload is made of, in CycloneDX 1.6. It has no date or serial number, so that it is reproducible. */
import type { IndexedOperator, PayloadIndex } from '../core/generated/index.ts';
import { entriesOf, type JsonObject } from '../core/json/json.ts';
import { text } from '../core/json/view.ts';
import { parseReference } from '../core/kube/image.ts';
import { unique } from '../core/lists.ts';
import { BUNDLED_LIBRARIES, PROGRAM_VERSION, type Library } from '../core/version.ts';

export const CYCLONEDX = 'application/vnd.cyclonedx+json';

const PROGRAM = `pkg:npm/kube-bindata@${PROGRAM_VERSION}`;

const hashesOf = (digest: string | undefined): JsonObject[] | undefined => {
  const [, bits, content] = /^sha(256|512):(.+)$/.exec(digest ?? '') ?? [];
  return content === undefined ? undefined : [{ alg: `SHA-${bits}`, content }];
};

const propertiesOf = (values: Readonly<Record<string, string | undefined>>): JsonObject[] =>
  entriesOf(values).map(([name, value]) => ({ name: `bindata:${name}`, value }));

function imageComponent(image: string): JsonObject {
  const component = { 'bom-ref': `image:${image}`, type: 'container', name: image };
  const reference = parseReference(image);
  if (!reference) return component;
  const { registry, repository, tag, digest } = reference;
  const qualifiers = new URLSearchParams({ repository_url: `${registry}/${repository}`, ...(tag && { tag }) });
  const version = digest === undefined ? '' : `@${encodeURIComponent(digest)}`;
  const purl = `pkg:oci/${repository.split('/').at(-1)}${version}?${qualifiers.toString()}`;
  return { ...component, version: tag ?? digest, purl, hashes: hashesOf(digest) };
}

function operatorComponent({ name, version, format, stage, source }: IndexedOperator): JsonObject {
  const { spec, resolved, digest, commit, sha256, catalog } = source;
  const named = Object.fromEntries(entriesOf(spec).map(([key, value]) => [`source:${key}`, text(value)]));
  const pins = { resolved, digest, commit, sha256, bundle: catalog?.image, catalog: catalog?.digest };
  const pinned = Object.fromEntries(Object.entries(pins).map(([key, value]) => [`pin:${key}`, value]));
  return {
    'bom-ref': `operator:${name}`,
    type: 'application',
    name,
    version: version ?? resolved ?? commit,
    hashes: hashesOf(sha256 === undefined ? digest : `sha256:${sha256}`),
    properties: propertiesOf({ format, stage, ...named, ...pinned }),
  };
}

const purlOf = ({ name, version }: Library): string => `pkg:npm/${name.replace('@', '%40')}@${version}`;

function libraryComponent(library: Library): JsonObject {
  const { name, version, license } = library;
  const licenses = license === undefined ? undefined : [{ expression: license }];
  return { 'bom-ref': purlOf(library), type: 'library', name, version, purl: purlOf(library), licenses };
}

export function sbomOf({ name, version, digest, operators }: PayloadIndex): JsonObject {
  const program = { 'bom-ref': PROGRAM, type: 'application', name: 'bindata', version: PROGRAM_VERSION, purl: PROGRAM };
  const product = { 'bom-ref': 'payload', type: 'application', name, version, hashes: hashesOf(`sha256:${digest}`) };
  const images = unique(operators.flatMap((operator) => operator.images)).toSorted();
  const refsOf = (some: readonly string[]): string[] => some.map((image) => `image:${image}`);
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component: product },
    components: [
      ...operators.map(operatorComponent),
      ...images.map(imageComponent),
      program,
      ...BUNDLED_LIBRARIES.map(libraryComponent),
    ],
    dependencies: [
      { ref: 'payload', dependsOn: [...operators.map((operator) => `operator:${operator.name}`), PROGRAM] },
      ...operators.map((operator) => ({ ref: `operator:${operator.name}`, dependsOn: refsOf(operator.images) })),
      { ref: PROGRAM, dependsOn: BUNDLED_LIBRARIES.map(purlOf) },
    ],
  };
}
