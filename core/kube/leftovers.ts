/**
 * What an apply leaves of an object's earlier form though a new object would not have it: defaults that the server has
 * derived from values that are gone, and the other members of a union. As of Kubernetes 1.34.
 */
import { at, equal, stringifyJson, type Json, type JsonObject } from '../json/json.ts';
import { mapping, mappings, text } from '../json/view.ts';
import { pullPolicyFor } from './defaults.ts';
import type { FieldPath } from './field-sets.ts';
import * as kinds from './kinds.ts';
import { isOurs, managedFieldsOf } from './managed-fields.ts';
import { isKind, type KubeObject } from './object.ts';
import { podSpecPath } from './pods.ts';

export type Leftover = {
  readonly path: FieldPath;
  /** Given if it has to go whoever has set it: the place that the server's refusal of the write would name. */
  readonly refusedAt?: string;
};

/** A mapping that both the live object and the manifest have. */
type Place = {
  readonly path: FieldPath;
  readonly label: string;
  readonly live: JsonObject;
  readonly wanted: JsonObject;
};

function inside(place: Place, ...names: readonly string[]): Place {
  return {
    path: [...place.path, ...names.map((name) => `f:${name}`)],
    label: [place.label, ...names].filter(Boolean).join('.'),
    live: mapping(at(place.live, ...names)) ?? {},
    wanted: mapping(at(place.wanted, ...names)) ?? {},
  };
}

function items(place: Place, name: string, keys: readonly string[] = ['name']): Place[] {
  const { path, label } = inside(place, name);
  const memberOf = (item: JsonObject): string =>
    `k:${stringifyJson(Object.fromEntries(keys.map((key) => [key, item[key] ?? (key === 'protocol' ? 'TCP' : null)])))}`;
  return mappings(place.wanted[name]).flatMap((wanted, index) => {
    const live = mappings(place.live[name]).find((item) => memberOf(item) === memberOf(wanted));
    return live ? { path: [...path, memberOf(wanted)], label: `${label}[${index}]`, live, wanted } : [];
  });
}

const has = (holder: JsonObject, name: string): boolean => (holder[name] ?? '') !== '';

/** `fresh` is what the server would fill in now. */
function derived({ path, live, wanted }: Place, name: string, fresh: Json | undefined): Leftover[] {
  return has(live, name) && !has(wanted, name) && !equal(live[name], fresh) ? [{ path: [...path, `f:${name}`] }] : [];
}

function ruledOut(place: Place, name: string): Leftover[] {
  return derived(place, name, undefined).map((leftover) => ({ ...leftover, refusedAt: place.label }));
}

function oneOf(place: Place, members = Object.keys({ ...place.live, ...place.wanted })): Leftover[] {
  return members.some((name) => has(place.wanted, name)) ? members.flatMap((name) => ruledOut(place, name)) : [];
}

/** Without an image in the manifest, that field has been given away. */
function pullPolicy(place: Place, name: string, image: Json | undefined): Leftover[] {
  return typeof image === 'string' ? derived(place, name, pullPolicyFor(image)) : [];
}

function inContainer(container: Place, pod: Place): Leftover[] {
  const ports = pod.wanted['hostNetwork'] === true ? [] : items(container, 'ports', ['containerPort', 'protocol']);
  return [
    ...pullPolicy(container, 'imagePullPolicy', container.wanted['image']),
    // Servers before 1.28 fill this in under hostNetwork.
    ...ports.flatMap((port) => derived(port, 'hostPort', undefined)),
    ...['livenessProbe', 'readinessProbe', 'startupProbe'].flatMap((probe) =>
      oneOf(inside(container, probe), ['exec', 'grpc', 'httpGet', 'tcpSocket']),
    ),
    ...['postStart', 'preStop'].flatMap((hook) => oneOf(inside(container, 'lifecycle', hook))),
    ...items(container, 'env').flatMap((variable) => [
      ...oneOf(variable, ['value', 'valueFrom']),
      ...oneOf(inside(variable, 'valueFrom')),
    ]),
  ];
}

function inVolume(volume: Place): Leftover[] {
  const sources = Object.keys({ ...volume.live, ...volume.wanted }).filter((name) => name !== 'name');
  const image = inside(volume, 'image');
  return [...oneOf(volume, sources), ...pullPolicy(image, 'pullPolicy', image.wanted['reference'])];
}

/** The server keeps the account's name in two fields, and fills in the one that is missing from the other. */
function inPod(pod: Place): Leftover[] {
  const account = [pod.wanted['serviceAccountName'], pod.wanted['serviceAccount']].map(text).find(Boolean);
  return [
    ...derived(pod, 'serviceAccountName', account),
    ...(account === undefined ? derived(pod, 'serviceAccount', undefined) : []),
    ...[...items(pod, 'initContainers'), ...items(pod, 'containers')].flatMap((it) => inContainer(it, pod)),
    ...items(pod, 'volumes').flatMap(inVolume),
  ];
}

/** A StatefulSet gets the settings of a rolling update only when it names no type. */
function inStrategy(strategy: Place, isStatefulSet: boolean): Leftover[] {
  const type = text(strategy.wanted['type']);
  if (type !== undefined && type !== 'RollingUpdate') return ruledOut(strategy, 'rollingUpdate');
  const wasDefault = equal(strategy.live['rollingUpdate'], { partition: 0 });
  return isStatefulSet && type !== undefined && wasDefault ? derived(strategy, 'rollingUpdate', undefined) : [];
}

function inService(spec: Place): Leftover[] {
  const [did, does] = [spec.live, spec.wanted].map((it) => it['allocateLoadBalancerNodePorts'] !== false);
  const ports = did && !does ? items(spec, 'ports', ['port', 'protocol']) : [];
  return ports.flatMap((port) => ruledOut(port, 'nodePort'));
}

function inNetworkPolicy(spec: Place): Leftover[] {
  return derived(spec, 'policyTypes', mappings(spec.wanted['egress']).length > 0 ? ['Ingress', 'Egress'] : ['Ingress']);
}

const inWebhook = (webhook: Place): Leftover[] => oneOf(inside(webhook, 'clientConfig'), ['service', 'url']);

const RULES: readonly (readonly [readonly kinds.Kind[], (root: Place) => Leftover[]])[] = [
  [[kinds.DEPLOYMENT], (root) => inStrategy(inside(root, 'spec', 'strategy'), false)],
  [[kinds.DAEMON_SET], (root) => inStrategy(inside(root, 'spec', 'updateStrategy'), false)],
  [[kinds.STATEFUL_SET], (root) => inStrategy(inside(root, 'spec', 'updateStrategy'), true)],
  [[kinds.SERVICE], (root) => inService(inside(root, 'spec'))],
  [[kinds.NETWORK_POLICY], (root) => inNetworkPolicy(inside(root, 'spec'))],
  [kinds.WEBHOOK_CONFIGURATIONS, (root) => items(root, 'webhooks').flatMap(inWebhook)],
];

/** Jobs and Pods are left out, since such a change recreates them. */
const TEMPLATED = [...kinds.WORKLOADS, kinds.REPLICA_SET, kinds.CRON_JOB];

export const mayHaveLeftovers = (kind: kinds.Kind): boolean =>
  isKind(kind, ...TEMPLATED, ...RULES.flatMap(([members]) => members));

/** Those that an apply of `wanted` would not remove by itself. A default that someone has set is theirs, and stays. */
export function leftoversIn(live: KubeObject, wanted: KubeObject): Leftover[] {
  const root = { path: [], label: '', live, wanted };
  const found = [
    ...(isKind(live, ...TEMPLATED) ? inPod(inside(root, ...(podSpecPath(live) ?? []))) : []),
    ...RULES.flatMap(([members, rule]) => (isKind(live, ...members) ? rule(root) : [])),
  ];
  return found.filter(({ path, refusedAt }) => {
    const holders = managedFieldsOf(live).filter(({ fieldsV1 }) => at(fieldsV1, ...path) !== undefined);
    return holders.length === 0 || (refusedAt !== undefined && !holders.every(isOurs));
  });
}
