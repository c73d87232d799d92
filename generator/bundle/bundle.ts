import type { OperatorConfig } from '../../core/generated/config.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import { InputError, type Place } from '../../core/problems.ts';
import { ofKind, type Manifest, type TransformContext } from '../model/manifest.ts';
import { csvView, type CsvView, type DeploymentSpecView } from './csv.ts';

export const CSV: Kind = { apiVersion: 'operators.coreos.com/v1alpha1', kind: 'ClusterServiceVersion' };

/** An OLM registry+v1 bundle, and where it is to be installed. */
export type Bundle = {
  readonly csv: CsvView;
  readonly origin: Place;
  /** The bundle's manifests apart from the ClusterServiceVersion. */
  readonly others: readonly Manifest[];
  readonly operator: string;
  readonly settings: OperatorConfig;
  readonly namespace: string;
  /** Empty when the operator watches all. */
  readonly watched: readonly string[];
};

export function openBundle(manifests: readonly Manifest[], context: TransformContext): Bundle {
  const [first, second] = ofKind(manifests, CSV);
  if (!first) {
    const message = `the bundle of ${context.settings.name} has no ClusterServiceVersion`;
    const remedy =
      'Name the whole bundle. For plain manifests, name a folder with only those, and set "format: manifests".';
    throw new InputError({ ...context.placeOf('source'), message, remedy });
  }
  if (second) {
    const message = `a second ClusterServiceVersion; the first is in ${first.origin.file}`;
    throw new InputError({ ...second.origin, message, remedy: 'Name the folder of one version of the bundle.' });
  }
  const csv = csvView(first.object);
  return {
    csv,
    origin: first.origin,
    others: manifests.filter(({ object }) => !isKind(object, CSV)),
    operator: context.settings.name,
    settings: context.settings,
    namespace: context.namespace,
    watched: watchedNamespaces(csv, context),
  };
}

export function supportsMode({ spec: { installModes } }: CsvView, mode: string): boolean {
  return installModes.length === 0 || installModes.some(({ type, supported }) => supported && type === mode);
}

function watchedNamespaces(csv: CsvView, { settings, namespace, placeOf }: TransformContext): string[] {
  const supports = (mode: string): boolean => supportsMode(csv, mode);
  const ownByDefault = !supports('AllNamespaces') && supports('OwnNamespace');
  const watched = settings.watchNamespaces ?? (ownByDefault ? [namespace] : []);
  const mode = installModeFor(watched, namespace);
  if (supports(mode)) return watched.toSorted();

  const ways = [
    supports('AllNamespaces') && '[] (all)',
    supports('OwnNamespace') && `[${namespace}]`,
    supports('SingleNamespace') && 'one other namespace',
    supports('MultiNamespace') && 'several namespaces',
  ].filter(Boolean);
  throw new InputError({
    ...placeOf('watchNamespaces'),
    message: `the bundle of ${settings.name} does not support the install mode ${mode}`,
    remedy: ways.length > 0 ? `Set watchNamespaces to ${ways.join(', or ')}.` : 'Mark a mode as supported in its CSV.',
  });
}

function installModeFor(watched: readonly string[], own: string): string {
  if (watched.length === 0) return 'AllNamespaces';
  if (watched.length > 1) return 'MultiNamespace';
  return watched[0] === own ? 'OwnNamespace' : 'SingleNamespace';
}

export const installOf = ({ csv }: Bundle): CsvView['spec']['install']['spec'] => csv.spec.install.spec;

export function bundleError({ origin }: Bundle, message: string): InputError {
  return new InputError({ ...origin, message, remedy: 'Correct the ClusterServiceVersion.' });
}

/** A field without which an entry of the ClusterServiceVersion has no meaning. */
export function requiredText<Key extends string>(
  bundle: Bundle,
  entry: Readonly<Record<NoInfer<Key>, string | undefined>>,
  key: Key,
  what: string,
): string {
  const text = entry[key];
  if (!text) throw bundleError(bundle, `${what} lacks "${key}"`);
  return text;
}

export function deploymentSpec(bundle: Bundle, name: string): DeploymentSpecView {
  const spec = installOf(bundle).deployments.find((entry) => entry.name === name)?.spec;
  if (!spec) throw bundleError(bundle, `the bundle has no spec for the Deployment "${name}"`);
  return spec;
}

export function accountOf(deployment: DeploymentSpecView | undefined): string {
  const pod = deployment?.template.spec;
  return pod?.serviceAccountName || pod?.serviceAccount || 'default';
}

/** Unique to the operator, and free of versions and hashes, so that an update changes an object in place. */
export function generatedName({ operator }: Bundle, subject: string, purpose: string): string {
  const isPrefixed = subject === operator || subject.startsWith(`${operator}-`);
  return `${isPrefixed ? '' : `${operator}-`}${subject}-${purpose}`;
}
