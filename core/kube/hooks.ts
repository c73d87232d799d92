/** The one rule for the hooks of Helm and Argo CD. Each is run as a hook, is an ordinary object, or is left out. */
import type { DeletePolicy, Hook, HookEvent } from '../generated/index.ts';
import { at, withValue } from '../json/json.ts';
import { mapping } from '../json/view.ts';
import { CRD, NAMESPACE } from './kinds.ts';
import { annotationOf, isKind, type KubeObject } from './object.ts';
import { podSpecPath } from './pods.ts';

const HELM_HOOK = 'helm.sh/hook';

/**
 * Each tool's annotation, and the events of an install or update. The annotations for weights and delete policies begin
 * with the same words. Neither tool installs an object for an event that it does not know.
 */
const INSTALL_EVENTS: ReadonlyMap<string, readonly string[]> = new Map([
  [HELM_HOOK, ['pre-install', 'post-install', 'pre-upgrade', 'post-upgrade', 'crd-install']],
  ['argocd.argoproj.io/hook', ['presync', 'sync', 'postsync']],
]);
const HOOK_ANNOTATIONS = [...INSTALL_EVENTS.keys()];

/** A CRD never counts as a hook: it runs nothing, and charts mark it so only to have it installed first. */
function eventsOf(object: KubeObject, annotation: string): string[] | undefined {
  const value = object.kind === CRD.kind ? undefined : annotationOf(object, annotation);
  return value?.split(',').map((event) => event.trim().toLowerCase());
}

/** Spares the parsing of a manifest whose text cannot hold a hook annotation. */
export const mentionsHooks = (manifest: string | Buffer): boolean =>
  HOOK_ANNOTATIONS.some((annotation) => manifest.includes(annotation));

export const isHelmHook = (object: KubeObject): boolean => eventsOf(object, HELM_HOOK) !== undefined;

export const isHelmTest = (object: KubeObject): boolean =>
  eventsOf(object, HELM_HOOK)?.every((event) => event.startsWith('test')) ?? false;

export const isPreHook = (object: KubeObject): boolean =>
  eventsOf(object, HELM_HOOK)?.some((event) => event === 'pre-install' || event === 'pre-upgrade') ?? false;

const EVENTS: readonly HookEvent[] = [
  'pre-install',
  'post-install',
  'pre-upgrade',
  'post-upgrade',
  'pre-rollback',
  'post-rollback',
];
const POLICIES: readonly DeletePolicy[] = ['before-hook-creation', 'hook-succeeded', 'hook-failed'];

/** With Helm's defaults. A Namespace is never one: it comes first anyway, and is never deleted. */
export function hookToRun(object: KubeObject): Hook | undefined {
  const events = EVENTS.filter((event) => eventsOf(object, HELM_HOOK)?.includes(event));
  if (events.length === 0 || isKind(object, NAMESPACE)) return undefined;
  const weight = /^[-+]?\d{1,15}$/.exec(annotationOf(object, `${HELM_HOOK}-weight`) ?? '')?.[0];
  const policies = eventsOf(object, `${HELM_HOOK}-delete-policy`) ?? ['before-hook-creation'];
  return { events, weight: Number(weight ?? 0), deletePolicies: POLICIES.filter((it) => policies.includes(it)) };
}

/** The annotation that keeps the object out of every install and update, as `key: value`. */
export function nonInstallHookOf(object: KubeObject): string | undefined {
  const found = [...INSTALL_EVENTS].find(([annotation, installing]) =>
    eventsOf(object, annotation)?.every((event) => !installing.includes(event)),
  );
  return found && `${found[0]}: ${annotationOf(object, found[0])}`;
}

function strippedAt(object: KubeObject, owner: readonly string[]): KubeObject {
  const path = [...owner, 'metadata', 'annotations'];
  const entries = Object.entries(mapping(at(object, ...path)) ?? {});
  const others = entries.filter(([key]) => !HOOK_ANNOTATIONS.some((annotation) => key.startsWith(annotation)));
  if (others.length === entries.length) return object;
  return withValue(object, path, others.length > 0 ? Object.fromEntries(others) : undefined);
}

/** Gives the same object if it has none. */
export const withoutHookAnnotations = (object: KubeObject): KubeObject => strippedAt(object, []);

/** Charts often repeat an object's annotations in its templates for Jobs and Pods. */
export function withoutHookAnnotationsInTemplates(object: KubeObject): KubeObject {
  const path = podSpecPath(object) ?? [];
  return path.flatMap((key, place) => (key === 'spec' ? [path.slice(0, place)] : [])).reduce(strippedAt, object);
}
