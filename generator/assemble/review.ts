import type { Selector } from '../../core/generated/config.ts';
import { stringifyJson } from '../../core/json/json.ts';
import { certificateView } from '../../core/kube/certificates.ts';
import { API_SERVICE, CERTIFICATE, CRD, isBuiltIn, SERVICE, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { groupBy, summarize, unique } from '../../core/lists.ts';
import { annotationOf, groupKindOf, groupOf, qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { INJECT_CA_FROM } from '../../core/names.ts';
import { podSpecOf, secretsUsedBy } from '../../core/kube/pods.ts';
import type { Problem } from '../../core/problems.ts';
import { apiServiceView, injectionRequestsOf } from '../../core/kube/webhooks.ts';
import { runsToCompletion } from '../../core/payload/hooks.ts';
import { isOptionalKind } from '../../core/payload/optional.ts';
import { describeObject, ofKind } from '../model/manifest.ts';
import { callsOf, clientsOf, lockoutsAmong } from '../transform/calls.ts';
import { secretMadeBy, secretMounts, WEBHOOK_CERT_DIR } from '../transform/mounts.ts';
import { definedKind } from '../transform/scope.ts';
import { unmetDependencies } from './dependencies.ts';
import { isNamedOptional } from './handling.ts';
import type { Member, Part } from './members.ts';

/** A look at the payload as a whole, for what no single operator can know. */
type Review = (members: readonly Member[], parts: readonly Part[]) => Problem[];

const secretKey = ({ object }: Member, name = secretMadeBy(object) ?? ''): string =>
  qualifiedName({ namespace: object.metadata.namespace, name });
const secretMakers = (members: readonly Member[]): Member[] => members.filter(({ object }) => secretMadeBy(object));

const contestedSecrets: Review = (members) =>
  [...groupBy(secretMakers(members), (member) => secretKey(member))].flatMap(([secret, [first, ...others]]) => {
    const rival = others.find(({ operator }) => operator !== first?.operator);
    if (!first || !rival) return [];
    const makers = [first, rival].map(({ object, operator }) => `${describeObject(object)} of ${operator}`);
    const message = `the Secret ${secret} would be written for both ${makers.join(' and ')}`;
    return [{ ...rival.origin, message, remedy: 'Give one operator its own "namespace", or exclude one of the two.' }];
  });

/** An entry that operators share has to match in one of them only. */
function unmatched(setting: 'exclude' | 'patches', parts: readonly Part[]): Problem[] {
  const selectorsOf = ({ settings }: Part): Selector[] =>
    (setting === 'exclude' ? settings.exclude : settings.patches?.map(({ target }) => target)) ?? [];
  const used = new Set(parts.flatMap((part) => part.matched[setting].map((index) => selectorsOf(part)[index])));
  return parts.flatMap((part) =>
    selectorsOf(part).flatMap((selector, index) => {
      if (used.has(selector)) return [];
      const peers = parts.filter((other) => selectorsOf(other).includes(selector));
      const objects = peers.flatMap(({ manifests }) => manifests.map(({ object }) => object));
      const names = objects.filter(({ kind }) => kind === selector.kind).map(({ metadata }) => metadata.name);
      const choices =
        names.length > 0
          ? `Names of that kind: ${summarize(unique(names), 8)}`
          : `Kinds: ${summarize(unique(objects.map(({ kind }) => kind)).toSorted(), 20)}`;
      const message = `${setting === 'exclude' ? 'the exclusion' : 'the patch for'} ${stringifyJson(selector)} matches no object`;
      return [{ ...part.placeOf(setting, index), message, remedy: `Correct or remove it. ${choices}.` }];
    }),
  );
}

const missingSecrets: Review = (members) => {
  const made = new Set(secretMakers(members).map((member) => secretKey(member)));
  // What a hook's Job makes cannot be told from here.
  const withJobs = new Set(members.filter((it) => it.hook && runsToCompletion(it.object)).map((it) => it.operator));
  return members
    .filter(({ operator }) => !withJobs.has(operator))
    .flatMap((member) =>
      secretsUsedBy(podSpecOf(member.object))
        .filter(({ name, optional }) => !optional && !made.has(secretKey(member, name)))
        .map(({ name }) => ({
          ...member.origin,
          message: `${describeObject(member.object)} needs the Secret ${name}, which nothing in the payload makes`,
          remedy: 'Its Pods start only once the Secret exists. Create it in the cluster, unless an operator does.',
        })),
    );
};

const missingServices: Review = (members) => {
  const present = new Set(ofKind(members, SERVICE).map(({ object }) => qualifiedName(object.metadata)));
  const dangling = members.flatMap((member) =>
    unique(callsOf(member.object).map(qualifiedName)).flatMap((service) =>
      present.has(service) ? [] : [{ member, service }],
    ),
  );
  return [...groupBy(dangling, ({ service }) => service)].map(([service, callers]) => ({
    ...callers[0]?.member.origin,
    message: `the payload lacks the Service ${service}, which the API server calls for ${summarize(
      callers.map(({ member }) => describeObject(member.object)),
      2,
    )}`,
    remedy: 'Those calls fail until it exists. Nothing is needed if the operator creates it.',
  }));
};

const lockouts: Review = (members) =>
  members.flatMap(({ object, origin }) =>
    lockoutsAmong(object, members).map(({ webhook, workload }) => ({
      ...origin,
      message: `the webhook ${webhook.name} of ${describeObject(object)} fails closed and covers its own Pods, so ${describeObject(workload)} gets no new Pod while it has none, until the controller or "bindata apply" lets one in`,
      remedy: `Patch in a namespaceSelector that leaves out ${workload.metadata.namespace}, or "failurePolicy: Ignore".`,
    })),
  );

/** Kustomize fills in these names, so a source that was built without that step has placeholders. */
const misnamedCertificates: Review = (members) => {
  const certificates = ofKind(members, CERTIFICATE);
  const names = new Set(certificates.flatMap(({ object }) => certificateView(object).spec.dnsNames));
  const callers = groupBy(members, ({ object }) => annotationOf(object, INJECT_CA_FROM));
  return certificates.flatMap(({ object: certificate, origin }) => {
    const lacking = (callers.get(qualifiedName(certificate.metadata)) ?? [])
      .flatMap(({ object }) => callsOf(object))
      .filter(({ name, namespace }) => ![name, '*'].some((it) => names.has(`${it}.${namespace}.svc`)))
      .map(({ name, namespace }) => `${name}.${namespace}.svc`);
    if (lacking.length === 0 || certificateView(certificate).spec.isCA) return [];
    const message = `${describeObject(certificate)} does not name ${summarize(unique(lacking))}, so the API server will refuse it`;
    return { ...origin, message, remedy: 'Patch that into its dnsNames.' };
  });
};

/** An operator that mounts or ships any Secret may well be its own CA, as many are. */
const untrustedWebhooks: Review = (_members, parts) =>
  parts.flatMap(({ manifests, settings }) => {
    const hasSecrets = manifests.some(({ object }) => secretMadeBy(object) ?? secretMounts(object).length > 0);
    const hasCa = (caller: KubeObject): boolean =>
      clientsOf(caller).some((client) => client['caBundle'] ?? client['insecureSkipTLSVerify']) ||
      injectionRequestsOf(caller).length > 0;
    return (hasSecrets || settings.ownCa ? [] : ofKind(manifests, ...WEBHOOK_CONFIGURATIONS))
      .filter(({ object }) => callsOf(object).length > 0 && !hasCa(object))
      .map(({ object, origin }) => ({
        ...origin,
        message: `${describeObject(object)} has no CA, and ${settings.name} mounts no certificate`,
        remedy: `If it makes its own, set "ownCa: true". Otherwise mount a Secret at ${WEBHOOK_CERT_DIR} in the source, and bindata will have it issued.`,
      }));
  });

/** `apply` has its own check for cert-manager, which nearly every payload with a webhook leaves to the cluster. */
const foreignKinds: Review = (members, parts) => {
  const isOptional = (member: Member): boolean =>
    isOptionalKind(member.object) ||
    isNamedOptional(
      member,
      parts.find(({ settings }) => settings.name === member.operator),
    );
  const defined = new Set(ofKind(members, CRD).map(({ object }) => definedKind(object)));
  const groups = [
    groupOf(CERTIFICATE),
    ...ofKind(members, API_SERVICE).map(({ object }) => apiServiceView(object).spec.group),
  ];
  const foreign = members.filter(
    ({ object }) => !isBuiltIn(object) && !defined.has(groupKindOf(object)) && !groups.includes(groupOf(object)),
  );
  return [
    ...groupBy(
      foreign.filter((it) => !isOptional(it)),
      ({ object }) => groupKindOf(object),
    ),
  ].map(([kind, users]) => ({
    ...users[0]?.origin,
    message: `the payload has no CRD for ${kind}, used by ${summarize(unique(users.map(({ operator }) => operator ?? '')))}`,
    remedy: `The cluster must have it. Otherwise set "optional: [{kind: ${users[0]?.object.kind}}]", or "exclude".`,
  }));
};

const BUNDLE_SETTINGS = ['watchNamespaces', 'operatorConditionName', 'aggregatedRoles', 'authDelegation'] as const;

const idleBundleSettings: Review = (_members, parts) =>
  parts
    .filter(({ format }) => format !== 'bundle')
    .flatMap(({ settings, inherits, placeOf }) =>
      BUNDLE_SETTINGS.filter((key) => settings[key] && !inherits(key)).map((key) => ({
        ...placeOf(key),
        message: `${key} has no effect on ${settings.name}, which is not an OLM bundle`,
        remedy: "Remove it, and set the operator's own option with a patch or chart values.",
      })),
    );

const ERRORS: readonly Review[] = [
  (_members, parts) => unmatched('patches', parts),
  contestedSecrets,
  idleBundleSettings,
];
const WARNINGS: readonly Review[] = [
  (_members, parts) => parts.flatMap(({ warnings }) => warnings),
  (_members, parts) => unmatched('exclude', parts),
  missingSecrets,
  missingServices,
  misnamedCertificates,
  untrustedWebhooks,
  lockouts,
  foreignKinds,
  unmetDependencies,
];

export function review(members: readonly Member[], parts: readonly Part[]): { errors: Problem[]; warnings: Problem[] } {
  const run = (reviews: readonly Review[]): Problem[] => reviews.flatMap((look) => look(members, parts));
  return { errors: run(ERRORS), warnings: run(WARNINGS) };
}
