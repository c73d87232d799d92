import { escapedSize } from '../core/crd/size.ts';
import { versionsOf } from '../core/crd/schema.ts';
import { sha256 } from '../core/hash.ts';
import { withValue, type JsonObject, type Path } from '../core/json/json.ts';
import { CRD } from '../core/kube/kinds.ts';
import { isKind } from '../core/kube/object.ts';
import { InputError, type Place, type Problem } from '../core/problems.ts';
import type { CertificatesConfig, OperatorConfig } from '../core/generated/config.ts';
import type { Requirements } from '../core/generated/index.ts';
import { stringifyYaml } from '../core/yaml/writer.ts';
import { FIRST_WAVE, marked } from './transform/marks.ts';
import { withOlmApiVersion } from './bundle/api-versions.ts';
import { CSV, openBundle } from './bundle/bundle.ts';
import { convertBundle } from './bundle/convert.ts';
import { factsOf, holdsFacts, type BundleFacts, type MetadataDocument } from './bundle/facts.ts';
import { requirementsOf } from './bundle/requirements.ts';
import { mapEvery } from '../core/every.ts';
import { ofKind, type Format, type Manifest, type Transform, type TransformContext } from './model/manifest.ts';
import type { OperatorInput } from './render/input.ts';
import { parseManifests } from './render/manifests.ts';
import { locatorOf } from './render/places.ts';
import { mountBundleCertificates } from './transform/bundle-certificates.ts';
import { issueCertificates, ownSecretNames } from './transform/certificates.ts';
import { check } from './transform/checks.ts';
import { clean } from './transform/clean.ts';
import { descriptions } from './transform/descriptions.ts';
import { setEnv } from './transform/env.ts';
import { exclude } from './transform/exclude.ts';
import { asResource, dropHooks } from './transform/hooks.ts';
import { dropLeftovers } from './transform/leftovers.ts';
import { addNamespaces, fillNamespaces, homeOf, PLACEHOLDERS, relocate } from './transform/namespace.ts';
import { patches } from './transform/patches.ts';
import { followAccounts } from './transform/subjects.ts';
import { repairForApply } from './transform/repairs.ts';
import { switchOffWebhooks } from './transform/webhooks-off.ts';
import { parseDocuments } from '../io/documents.ts';
import { issueFromLongLivedCa, restartForNewIssuer } from './transform/certificate-authority.ts';
import { warnOfDoubtfulFiles } from './transform/certificate-files.ts';
import { markOwnCa } from './transform/own-ca.ts';
import { sizeOf } from './transform/weight.ts';

/** Everything that happens to an operator's objects, whatever their format. */
const TRANSFORMS: readonly Transform[] = [
  clean,
  followAccounts,
  relocate,
  fillNamespaces,
  exclude,
  switchOffWebhooks,
  mountBundleCertificates,
  ownSecretNames,
  issueCertificates,
  markOwnCa,
  addNamespaces,
  // Once more, for what the transforms above have added.
  exclude,
  setEnv,
  patches,
  // After the patches, which may add a hook annotation or take one off.
  dropHooks,
  // After the patches too, since one that is meant for the serving certificates must not reach their CA.
  issueFromLongLivedCa,
  restartForNewIssuer,
  warnOfDoubtfulFiles,
  descriptions,
  dropLeftovers,
  repairForApply,
  check,
];

/** All that decides an operator's objects besides its input files, and so the rest of its cache key. */
export type Recipe = {
  readonly payload: string;
  readonly payloadNamespace: string;
  readonly certificates: CertificatesConfig;
  readonly settings: OperatorConfig;
  readonly env?: JsonObject[];
};

/** A CRD's finished file. CRDs are nearly all of a payload's bytes, and no other operator can change them. */
export type CrdFile = { readonly text: string; readonly hash: string; readonly size: number };

/** Where there is a `crd`, the object is an outline without schemas. */
export type BuiltManifest = Manifest & { readonly crd?: CrdFile };

export type BuiltOperator = {
  readonly format: Format;
  readonly namespace: string;
  readonly manifests: BuiltManifest[];
  readonly bundle?: BundleFacts;
  readonly requires?: Requirements;
  readonly warnings: Problem[];
  /** The entries of each setting that matched an object. */
  readonly matched: Record<'exclude' | 'patches', number[]>;
};

/** Turns one operator's files into its objects. Pure, and independent of every other operator. */
export function buildOperator(input: OperatorInput, recipe: Recipe, placeOf: (...path: Path) => Place): BuiltOperator {
  const { settings } = recipe;
  const warnings: Problem[] = [];
  const warn = (problem: Problem): void => void warnings.push(problem);
  const { shipped, resources } = parseInput(input, warn);
  if (shipped.length === 0) {
    const remedy = 'Name a file or folder with Kubernetes manifests in .yaml, .yml or .json files.';
    throw new InputError({ ...placeOf('source'), message: `the source of ${settings.name} has no objects`, remedy });
  }
  const format = input.format ?? (ofKind(shipped, CSV).length > 0 ? 'bundle' : 'manifests');
  const namespace = settings.namespace ?? ownNamespace(shipped, format) ?? recipe.payloadNamespace;

  const matched: BuiltOperator['matched'] = { exclude: [], patches: [] };
  const context: TransformContext = {
    ...recipe,
    format,
    namespace,
    placeOf,
    locate: locatorOf([...input.manifests, ...input.resources]),
    warn,
    matched: (setting, index) => matched[setting].push(index),
  };
  const bundle = format === 'bundle' ? openBundle(shipped, context) : undefined;
  const start: readonly Manifest[] = [
    ...(bundle ? convertBundle(bundle, context) : shipped),
    ...resources.map((manifest) => asResource(manifest, input.skippedPreHooks)),
  ];
  const requires = requirementsOf(settings, bundle?.csv);
  const known = { ...context, minKubeVersion: requires?.minKubeVersion };
  const manifests = TRANSFORMS.reduce((current, transform) => transform(current, known), start).map((manifest) =>
    isKind(manifest.object, CRD) ? finishedCrd(manifest, recipe.payload) : manifest,
  );
  const facts = bundle && factsOf(bundle, parseMetadata(input, warn));
  return {
    format,
    namespace,
    manifests,
    bundle: facts,
    requires,
    warnings,
    matched,
  };
}

function parseInput(
  input: OperatorInput,
  warn: (problem: Problem) => void,
): Record<'shipped' | 'resources', Manifest[]> {
  const [shipped = [], resources = []] = mapEvery(
    [
      () => parseManifests(input.manifests, { warn, prepare: (value) => withOlmApiVersion(value, input.format) }),
      () => parseManifests(input.resources, { warn }),
    ],
    (parse) => parse(),
  );
  return { shipped, resources };
}

/** A bundle or chart is made for any namespace, and other manifests may be made for one. */
function ownNamespace(shipped: readonly Manifest[], format: Format): string | undefined {
  const home = format === 'bundle' || format === 'helm' ? undefined : homeOf(shipped);
  return home && !PLACEHOLDERS.includes(home) ? home : undefined;
}

/** No object depends on these files, and OLM's catalog builder skips one that it cannot read. */
function parseMetadata({ metadata }: OperatorInput, warn: (problem: Problem) => void): MetadataDocument[] {
  return metadata
    .filter(({ file }) => holdsFacts(file))
    .flatMap((input) => {
      try {
        return parseDocuments(input, warn).map((document) => ({ ...document, file: input.file }));
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const remedy = 'The file is skipped, so what it says about the package and its dependencies is not checked.';
        for (const problem of error.problems) warn({ ...problem, remedy });
        return [];
      }
    });
}

function finishedCrd(manifest: Manifest, payload: string): BuiltManifest {
  const crd = marked(manifest.object, payload, FIRST_WAVE);
  const text = stringifyYaml(crd);
  const outline = versionsOf(crd).map(({ name, served }) => ({ name, served }));
  const object = withValue(crd, ['spec', 'versions'], outline);
  const size = sizeOf(manifest.object) - escapedSize(manifest.object.metadata) + escapedSize(crd.metadata);
  return { ...manifest, object, crd: { text, hash: sha256(text), size } };
}
