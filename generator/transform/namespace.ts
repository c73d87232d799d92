import { at, stringifyJson, withValue, type JsonObject } from '../../core/json/json.ts';
import { BINDINGS, CONFIG_MAP, CRD, NAMESPACE, ROLE_BINDING, SERVICE, WORKLOADS } from '../../core/kube/kinds.ts';
import { unique } from '../../core/lists.ts';
import { INJECT_CA_FROM } from '../../core/names.ts';
import { annotationOf, isKind, namespaceOf, type KubeObject } from '../../core/kube/object.ts';
import { allContainers, podOf } from '../../core/kube/pods.ts';
import { bindingView, type SubjectView } from '../../core/kube/rbac.ts';
import { anything, fields, jsonOf, text } from '../../core/json/view.ts';
import { clientConfigView, webhooksOf } from '../../core/kube/webhooks.ts';
import {
  describeObject,
  mapObjects,
  ofKind,
  withAnnotation,
  type Manifest,
  type Transform,
} from '../model/manifest.ts';
import { mapClients } from './calls.ts';
import { clusterScopeTest } from './scope.ts';
import { escapeRegExp, mapStrings } from './strings.ts';

/** What kubebuilder and operator-sdk write where the namespace is not known yet. */
export const PLACEHOLDERS = ['system', 'placeholder'];
/** A Role of Kubernetes itself. A binding to it works in no other namespace. */
export const AUTH_READER = { name: 'extension-apiserver-authentication-reader', namespace: 'kube-system' };

const CA_SOURCES = [INJECT_CA_FROM, `${INJECT_CA_FROM}-secret`];

/** The namespace that manifests were written for: that of their workloads, or else the first one that they name. */
export function homeOf(manifests: readonly Manifest[]): string | undefined {
  const workloads = ofKind(manifests, ...WORKLOADS);
  if (workloads.length > 0) return workloads.map(({ object }) => namespaceOf(object)).find(Boolean);
  const [declared] = ofKind(manifests, NAMESPACE);
  return declared?.object.metadata.name ?? manifests.map(({ object }) => namespaceOf(object)).find(Boolean);
}

export function mapSubjects(object: KubeObject, change: (subject: SubjectView) => JsonObject): KubeObject {
  const hasSubjects = isKind(object, ...BINDINGS) && Array.isArray(object['subjects']);
  return hasSubjects ? { ...object, subjects: bindingView(object).subjects.map(change) } : object;
}

/** Moves the objects in the namespaces `from`, and every reference to them whose meaning is certain. */
export function moveNamespaces(manifests: readonly Manifest[], from: readonly string[], to: string): Manifest[] {
  const moveAt = <T extends JsonObject>(holder: T, ...path: string[]): T =>
    from.includes(text(at(holder, ...path)) ?? '') ? withValue(holder, path, to) : holder;
  const names = `(?:${from.map(escapeRegExp).join('|')})`;
  const serviceNames = ofKind(manifests, SERVICE).map(({ object }) => escapeRegExp(object.metadata.name));
  const host = new RegExp(
    `(?<=(?<![\\w-])(?:${serviceNames.join('|') || '(?!)'})\\.)${names}(?=\\.svc\\b|:\\d|/|$)`,
    'g',
  );
  const account = new RegExp(`(?<=system:serviceaccounts?:)${names}(?![\\w-])`, 'g');
  const caSource = new RegExp(`^${names}(?=/)`);

  const moves: readonly ((object: KubeObject) => KubeObject)[] = [
    (object) => moveAt(object, 'metadata', isKind(object, NAMESPACE) ? 'name' : 'namespace'),
    (object) => mapSubjects(object, ({ json }) => moveAt(json, 'namespace')),
    (object) => mapClients(object, (client) => moveAt(client, 'service', 'namespace')),
    (object) =>
      CA_SOURCES.reduce(
        (rest, key) => withAnnotation(rest, key, annotationOf(rest, key)?.replace(caSource, to)),
        object,
      ),
    (object) =>
      isKind(object, CRD) ? object : mapStrings(object, (value) => value.replace(host, to).replace(account, to)),
  ];
  return mapObjects(manifests, (object) => moves.reduce((rest, move) => move(rest), object));
}

/** Moves plain or kustomized manifests from the namespace that they were written for to the operator's. */
export const relocate: Transform = (manifests, { format, namespace, settings, warn }) => {
  if (format === 'bundle' || format === 'helm') return manifests;
  const own = manifests.filter(({ isResource }) => !isResource);
  const home = homeOf(own) ?? namespace;
  const moved = moveNamespaces(own, [...PLACEHOLDERS, home], namespace);
  if (home !== namespace && !PLACEHOLDERS.includes(home)) {
    for (const { object, origin } of moved.filter((manifest) => mentions(manifest.object, home))) {
      const message = `${settings.name} moved to ${namespace}, but ${describeObject(object)} still mentions "${home}"`;
      warn({ ...origin, message, remedy: 'If that means the namespace, change it with a patch.' });
    }
  }
  return [...moved, ...manifests.filter(({ isResource }) => isResource)];
};

const selectingView = fields({ spec: fields({ namespaceSelector: anything }) });

function mentions(object: KubeObject, namespace: string): boolean {
  const settings = [
    ...allContainers(podOf(object)).flatMap(({ command, args, env }) => [...command, ...args, ...jsonOf(env)]),
    selectingView(object).spec.namespaceSelector,
    ...webhooksOf(object).map(({ namespaceSelector }) => namespaceSelector),
    isKind(object, CONFIG_MAP) ? object['data'] : undefined,
  ].filter((value) => value !== undefined);
  return new RegExp(`(?<![\\w/-])${escapeRegExp(namespace)}(?![\\w-]|\\.(?!svc))`).test(stringifyJson(settings));
}

/** Gives the operator's namespace to whatever needs one and has none, and takes it from cluster-scoped objects. */
export const fillNamespaces: Transform = (manifests, { namespace }) => {
  const isClusterScoped = clusterScopeTest(manifests);
  const namespaceFor = (object: KubeObject): string | undefined => {
    if (isClusterScoped(object)) return undefined;
    const readsAuth = isKind(object, ROLE_BINDING) && bindingView(object).roleRef.name === AUTH_READER.name;
    return readsAuth ? AUTH_READER.namespace : (object.metadata.namespace ?? namespace);
  };
  return mapObjects(manifests, (object) => {
    const own = namespaceFor(object);
    const placed = mapSubjects(withValue(object, ['metadata', 'namespace'], own), ({ kind, json }) =>
      kind === 'ServiceAccount' && !json['namespace'] ? { ...json, namespace: own ?? namespace } : json,
    );
    return mapClients(placed, (client) => {
      const { service } = clientConfigView(client);
      return service && !service.namespace ? withValue(client, ['service', 'namespace'], namespace) : client;
    });
  });
};

export function isSystemNamespace(name: string): boolean {
  return /^(default|kube-(system|public|node-lease))$/.test(name);
}

/** Adds the Namespaces that the operator runs in and watches. They are added here so that patches can label them. */
export const addNamespaces: Transform = (manifests, { namespace, settings, format }) => {
  const shipped = ofKind(manifests, NAMESPACE).map(({ object }) => object.metadata.name);
  const watched = format === 'bundle' ? (settings.watchNamespaces ?? []) : [];
  const missing = unique([namespace, ...watched]).filter((name) => !shipped.includes(name) && !isSystemNamespace(name));
  return [...manifests, ...missing.map((name) => ({ object: { ...NAMESPACE, metadata: { name } }, origin: {} }))];
};
