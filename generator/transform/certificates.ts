import { withValue, type Json, type JsonObject } from '../../core/json/json.ts';
import { CRD, SECRET } from '../../core/kube/kinds.ts';
import { unique } from '../../core/lists.ts';
import { INJECT_CA_FROM, OPENSHIFT_INJECT_CA, OPENSHIFT_SERVING_SECRET } from '../../core/names.ts';
import { identityOf, isKind, refOf, type KubeObject } from '../../core/kube/object.ts';
import { mapPodSpec, podSpecView } from '../../core/kube/pods.ts';
import { InputError } from '../../core/problems.ts';
import { jsonOf } from '../../core/json/view.ts';
import { webhooksOf } from '../../core/kube/webhooks.ts';
import certificateTemplate from '../../templates/operator/certificate.yaml.hbs';
import {
  describeObject,
  mapObjects,
  ofKind,
  withAnnotation,
  type Manifest,
  type Transform,
  type TransformContext,
} from '../model/manifest.ts';
import { objectTemplate } from '../model/template.ts';
import { calls, mapClients } from './calls.ts';
import { renderSelfSignedIssuer, selfSignedName } from './certificate-authority.ts';
import { certificateFiles, withCertificateFiles } from './certificate-files.ts';
import { certificateNeeds, type Need } from './certificate-needs.ts';
import { isMadeByHook } from './hooks.ts';
import { secretMounts } from './mounts.ts';
import { mapStrings } from './strings.ts';

/** Every kubebuilder project gives its Secrets these names, so two in one namespace would overwrite each other's. */
const SCAFFOLDED_SECRETS = ['webhook-server-cert', 'metrics-server-cert'];

const renderCertificate = objectTemplate<{ secret: string; namespace: string; dnsNames: string[]; issuerRef: Json }>(
  certificateTemplate,
);

export const ownSecretNames: Transform = (manifests, { settings }) => {
  // An operator that ships the Secret, or can start without it, writes the Secret itself under the name it knows.
  const selfManaged = [
    ...ofKind(manifests, SECRET).map(({ object }) => object.metadata.name),
    ...manifests.flatMap(({ object }) =>
      secretMounts(object).flatMap(({ secret, optional }) => (optional ? [secret] : [])),
    ),
  ];
  const names = settings.ownCa
    ? []
    : SCAFFOLDED_SECRETS.filter((name) => !selfManaged.includes(name) && !isMadeByHook(name, manifests, settings));
  const rename = (text: string, key: string, parentKey: string): string => {
    // A volume or a Certificate may share the Secret's name.
    const meansSecret = key !== 'name' || /secret/i.test(parentKey);
    return meansSecret && names.includes(text) ? `${settings.name}-${text}` : text;
  };
  return mapObjects(manifests, (object) => (isKind(object, CRD) ? object : mapStrings(object, rename)));
};

/** Has the provider issue each serving certificate that the source leaves open, and give its CA to the callers. */
export const issueCertificates: Transform = (manifests, context) => {
  const provide = context.certificates.provider === 'openshift-service-ca' ? fromServiceCa : fromCertManager;
  const isLeftToOperator = (need: Need): boolean =>
    isMadeByHook(need.secret, manifests, context.settings) ||
    (context.settings.ownCa === true && manifests.some(({ object }) => isCalledBy(object)(need)));
  const needs = certificateNeeds(manifests).filter(
    (need) => !isLeftToOperator(need) && hasKnownFiles(need, manifests, context),
  );
  const secrets = needs.map(({ secret }) => secret);
  return provide(
    mapObjects(manifests, (object) => withCertificateFiles(object, secrets)),
    needs,
    context,
  );
};

/** Warns where a Pod reads files that a provider would not write. OLM gives a bundle no others. */
function hasKnownFiles({ secret }: Need, manifests: readonly Manifest[], { format, warn }: TransformContext): boolean {
  const problems = (format === 'bundle' ? [] : manifests).flatMap(({ object, origin }) =>
    secretMounts(object).flatMap((mount) => {
      const files = mount.secret === secret ? certificateFiles(object, mount.volume) : undefined;
      if (files?.are !== 'unclear') return [];
      return {
        ...origin,
        message: `no certificate is added for the Secret ${secret}, because it is not clear what ${describeObject(object)} expects in ${files.paths.join(' and ')}`,
        remedy: 'Add a Certificate that makes those files under "resources", or have the Pod read tls.crt and tls.key.',
      };
    }),
  );
  for (const problem of problems) warn(problem);
  return problems.length === 0;
}

const isCalledBy =
  (caller: KubeObject) =>
  (need: Need): boolean =>
    need.services.some((service) => calls(caller, service));

function withCaFrom(caller: KubeObject, annotation: string, value: string): KubeObject {
  const bare = [INJECT_CA_FROM, OPENSHIFT_INJECT_CA].reduce(
    (rest, key) => withAnnotation(rest, key, undefined),
    caller,
  );
  // The API server refuses a CA beside insecureSkipTLSVerify.
  const verifying = mapClients(bare, ({ caBundle: _stale, insecureSkipTLSVerify: _skip, ...client }) => client);
  return withAnnotation(verifying, annotation, value);
}

function fromCertManager(
  manifests: readonly Manifest[],
  needs: readonly Need[],
  context: TransformContext,
): Manifest[] {
  const selfSigned = selfSignedName(context.payload);
  const { issuerRef = { name: selfSigned } } = context.certificates;
  const certificates = needs.map(({ secret, namespace, services, origin }) => {
    const hosts =
      services.length > 0 ? services.map(({ metadata }) => metadata.name).toSorted() : [context.settings.name];
    const dnsNames = hosts.flatMap((host) => [`${host}.${namespace}.svc`, `${host}.${namespace}.svc.cluster.local`]);
    return {
      object: renderCertificate({ secret, namespace, dnsNames, issuerRef: { kind: 'Issuer', ...issuerRef } }),
      origin,
      isAddedRequest: true,
    };
  });
  const issuers = unique(context.certificates.issuerRef ? [] : needs.map(({ namespace }) => namespace)).map(
    (namespace) => ({
      object: renderSelfSignedIssuer({ name: selfSigned, namespace }),
      origin: {},
    }),
  );
  const wired = manifests.flatMap((manifest) => {
    const { object } = manifest;
    // Left in place on OpenShift, the request would have two issuers write one Secret.
    if (needs.some(({ services }) => services.includes(object))) {
      return [{ ...manifest, object: withAnnotation(object, OPENSHIFT_SERVING_SECRET, undefined) }];
    }
    const called = needs.filter(isCalledBy(object));
    return called.length > 0 ? injected(manifest, called) : [manifest];
  });
  return [...wired, ...issuers, ...certificates];
}

/** cert-manager injects one CA into an object, so webhooks behind different certificates need a configuration each. */
function injected(manifest: Manifest, needs: readonly Need[]): Manifest[] {
  const { object } = manifest;
  const withCa = (caller: KubeObject, { namespace, secret }: Need): Manifest => ({
    ...manifest,
    object: withCaFrom(caller, INJECT_CA_FROM, `${namespace}/${secret}`),
  });
  const only = (...webhooks: JsonObject[]): KubeObject => ({ ...object, webhooks });
  const needOf = (webhook: JsonObject): Need | undefined => needs.find(isCalledBy(only(webhook)));
  const webhooks = jsonOf(webhooksOf(object));
  const groups = unique(webhooks.map(needOf));
  if (groups.length <= 1) return needs.slice(0, 1).map((need) => withCa(object, need));
  return groups.map((need) => {
    const part = only(...webhooks.filter((webhook) => needOf(webhook) === need));
    if (!need) return { ...manifest, object: part };
    const name = `${object.metadata.name}-${need.secret.replace(/(-service)?-cert$/, '')}`;
    return withCa(withValue(part, ['metadata', 'name'], name), need);
  });
}

function fromServiceCa(
  manifests: readonly Manifest[],
  needs: readonly Need[],
  { placeOf }: TransformContext,
): Manifest[] {
  const secrets = new Map<string, string>();
  for (const { secret, services } of needs) {
    const [service, second] = services;
    const key = service && identityOf(refOf(service));
    if (key === undefined || second || secrets.has(key)) {
      throw new InputError({
        ...placeOf(),
        message: `OpenShift's service CA makes one Secret for one Service, and the Secret ${secret} is for ${services.map(describeObject).join(' and ') || 'none'}`,
        remedy: 'Use the provider cert-manager, or add the Secret under "resources".',
      });
    }
    secrets.set(key, secret);
  }
  return manifests.map((manifest) => {
    const { object } = manifest;
    const secret = secrets.get(identityOf(refOf(object)));
    if (secret)
      return { ...manifest, object: withAnnotation(object, OPENSHIFT_SERVING_SECRET, secret), isAddedRequest: true };
    if (needs.some(isCalledBy(object))) return { ...manifest, object: withCaFrom(object, OPENSHIFT_INJECT_CA, 'true') };
    return { ...manifest, object: mapPodSpec(object, (pod) => withoutCaFile(pod, [...secrets.values()])) };
  });
}

/** The service CA writes no ca.crt, and a Pod that asks for a missing key never starts. */
function withoutCaFile(pod: JsonObject, secrets: readonly string[]): JsonObject {
  const volumes = podSpecView(pod).volumes.map(({ secret, json }) => {
    const items = secret?.items.filter(({ key }) => key !== 'ca.crt') ?? [];
    const isOurs = secrets.includes(secret?.secretName ?? '');
    return isOurs && items.length > 0 ? withValue(json, ['secret', 'items'], items) : json;
  });
  return volumes.length > 0 ? { ...pod, volumes } : pod;
}
