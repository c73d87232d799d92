/** What speaks against taking operators over from OLM, and what will be different afterwards. */
import isLater from 'semver/functions/gt.js';
import validVersion from 'semver/functions/valid.js';
import type { InstallationSpec, Notice } from '../../core/generated/installation.ts';
import { CLUSTER_ROLE_BINDING, CRD } from '../../core/kube/kinds.ts';
import { managedFieldsOf } from '../../core/kube/managed-fields.ts';
import { isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { annotationOf, isKind, labelOf, type KubeObject } from '../../core/kube/object.ts';
import { podTemplateOf } from '../../core/kube/pods.ts';
import { bindingView } from '../../core/kube/rbac.ts';
import { summarize } from '../../core/lists.ts';
import { objectOf } from '../../core/payload/facts.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Block } from '../model/findings.ts';
import { csvView, OLM_FINALIZER, subscriptionView, type OfOperator, type OlmState } from '../model/olm.ts';
import { apisOf, csvsOf, deploymentsOf, describeObject, entriesAmong } from './olm-operators.ts';
import { packageOf, packagesIn, subscriptionsOf } from './olm-operators.ts';
import { isEnabled } from './overrides.ts';

const TARGETS = 'olm.targetNamespaces';

function otherNamespace({ object, operator }: OfOperator): Block | undefined {
  const { namespace } = object.metadata;
  if (namespace === operator.namespace) return undefined;
  const message =
    `${describeObject(object)} runs ${operator.name} in ${namespace}, but the payload has it in ${operator.namespace}, ` +
    `so two copies would run. Give it "namespace: ${namespace}" in bindata.yaml and move it in a later update, or uninstall that copy`;
  return { reason: 'OtherNamespace', message };
}

/** A later version may have renamed its Deployment, but another operator has APIs of its own. */
function otherOperator({ object, operator }: OfOperator, payload: Payload): Block | undefined {
  const [apis, shared] = [apisOf(object), entriesAmong(apisOf(object), payload)];
  const isSame = packageOf(object) === operator.name || entriesAmong(deploymentsOf(object), payload).length > 0;
  if (isSame || shared.length === apis.length) return undefined;
  const message =
    `${describeObject(object)} owns ${summarize(shared.map(({ name }) => name))} as ${operator.name} does, but is another ` +
    'operator. Add it to the payload, or leave those out with "exclude"';
  return { reason: 'SharedWithOlm', message };
}

function downgrade({ object, operator }: OfOperator): Block | undefined {
  const [installed, shipped] = [validVersion(csvView(object).spec.version), validVersion(operator.version)];
  if (operator.format !== 'bundle' || !installed || !shipped || !isLater(installed, shipped)) return undefined;
  const message = `OLM runs ${operator.name} ${installed}, and the payload has the older ${shipped}. Generate it from ${installed} or later`;
  return { reason: 'OlderVersion', message };
}

function disabled({ object, operator }: OfOperator, spec: InstallationSpec, payload: Payload): Block | undefined {
  const message = `${operator.name} is not enabled, so nothing would replace ${describeObject(object)}. Enable it in bindata.yaml or in the Installation`;
  return isEnabled(spec, operator.name, payload) ? undefined : { reason: 'OperatorDisabled', message };
}

/** OLM resolves the dependencies of a namespace together, and subscribes to whatever is missing. */
function dependents({ object: csv, operator }: OfOperator, others: readonly KubeObject[]): Block[] {
  const owned = apisOf(csv).flatMap((api) => (isKind(api, CRD) ? api.name : []));
  const dependsOnIt = (other: KubeObject): boolean =>
    other.metadata.namespace === csv.metadata.namespace &&
    (packagesIn(other, 'olm.package.required').includes(packageOf(csv)) ||
      csvView(other).spec.customresourcedefinitions.required.some(({ name }) => owned.includes(name)));
  return others.filter(dependsOnIt).map((other) => ({
    reason: 'RequiredByOlm',
    message: `${describeObject(other)} requires ${operator.name}, so OLM would install it again. Add ${packageOf(other)} to the payload, or uninstall it`,
  }));
}

/** Whoever would create a deleted Subscription again. */
function keeperOf(subscription: KubeObject): string | undefined {
  const isSetBy = (name: RegExp): boolean => managedFieldsOf(subscription).some(({ manager }) => name.test(manager));
  const isLabelled = (...labels: string[]): boolean => labels.some((label) => labelOf(subscription, label));
  const isTracked = annotationOf(subscription, 'argocd.argoproj.io/tracking-id') !== undefined;
  if (isTracked || isLabelled('argocd.argoproj.io/instance') || isSetBy(/^argocd/)) return 'Argo CD';
  if (isLabelled('kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name')) return 'Flux';
  const [owner] = metadataOf(subscription).ownerReferences;
  return owner && `${owner.kind} ${owner.name}`;
}

function keptSubscription({ object }: OfOperator): Block | undefined {
  const keeper = keeperOf(object);
  const message =
    `${describeObject(object)} is managed by ${keeper}, which would create it again. Remove it there, and delete it if it stays. ` +
    'The operator keeps running without it';
  return keeper === undefined ? undefined : { reason: 'SubscriptionManaged', message };
}

export function objectionsToMigrate(state: OlmState, payload: Payload, spec: InstallationSpec = {}): Block[] {
  const csvs = csvsOf(state.csvs, payload);
  const others = state.csvs.filter((other) => !csvs.some(({ object }) => object === other));
  return [
    ...csvs.flatMap((csv) => [
      otherOperator(csv, payload) ?? otherNamespace(csv) ?? downgrade(csv) ?? disabled(csv, spec, payload),
      ...dependents(csv, others),
    ]),
    ...subscriptionsOf(state, payload).map(keptSubscription),
  ].filter((block) => block !== undefined);
}

function otherVersion({ object, operator }: OfOperator): string | undefined {
  const { version } = csvView(object).spec;
  const differs = operator.format === 'bundle' && version && operator.version && version !== operator.version;
  return differs ? `OLM runs ${operator.name} ${version}, so this also updates it to ${operator.version}` : undefined;
}

function otherTargets({ object, operator }: OfOperator, payload: Payload): string | undefined {
  const inWords = (targets: string): string => targets.split(',').toSorted().join(', ') || 'all namespaces';
  const [entry] = entriesAmong(deploymentsOf(object), payload);
  const [now, next] = [object, entry && podTemplateOf(objectOf(entry, payload))].map((it) => annotationOf(it, TARGETS));
  if (now === undefined || next === undefined || inWords(now) === inWords(next)) return undefined;
  return `${operator.name} watches ${inWords(now)}, and will watch ${inWords(next)}. To change that, set its "watchNamespaces"`;
}

function lostDelegation({ object, operator }: OfOperator, payload: Payload): string | undefined {
  const isKept = payload.index.objects.some(
    (entry) =>
      entry.operator === operator.name &&
      isKind(entry, CLUSTER_ROLE_BINDING) &&
      bindingView(objectOf(entry, payload)).roleRef.name === 'system:auth-delegator',
  );
  return isKept || csvView(object).spec.webhookdefinitions.length === 0
    ? undefined
    : `OLM lets ${operator.name} review tokens and access (system:auth-delegator), and the payload does not. If it needs that, set "authDelegation: true"`;
}

function olderOlm({ object }: OfOperator): string | undefined {
  return isTerminating(object) || metadataOf(object).finalizers.includes(OLM_FINALIZER)
    ? undefined
    : `${describeObject(object)} lacks the finalizer ${OLM_FINALIZER}. An OLM too old to set it takes objects back to the last, so stop that one first`;
}

function lostConfig({ object, operator }: OfOperator): string | undefined {
  const settings = Object.keys(subscriptionView(object).spec.config);
  return settings.length === 0
    ? undefined
    : `${describeObject(object)} sets ${summarize(settings)} for ${operator.name}. Only what the payload has stays`;
}

export function differencesFromOlm(state: OlmState, payload: Payload): Notice[] {
  const ofCsvs = [otherVersion, otherTargets, lostDelegation, olderOlm];
  return [
    ...csvsOf(state.csvs, payload).flatMap((csv) => ofCsvs.map((difference) => difference(csv, payload))),
    ...subscriptionsOf(state, payload).map(lostConfig),
  ].flatMap((message) => (message === undefined ? [] : { reason: 'DiffersFromOlm', message }));
}
