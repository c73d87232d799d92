import { at, objectsAt, stringAt, stringsAt, type JsonObject } from '../../core/json/json.ts';
import { CRD, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { summarize, unique } from '../../core/lists.ts';
import { describeRef, isKind, type KubeObject } from '../../core/kube/object.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { containersOf, podSpecOf } from '../../core/kube/pods.ts';
import type { Risk } from '../../core/generated/report.ts';
import { differingPairs, type Comparison, type Pair } from './comparison.ts';

export function risksIn(comparison: Comparison): Risk[] {
  // A webhook that moves to another configuration is not new.
  const known = comparison.base.entries
    .filter((entry) => isKind(entry, ...WEBHOOK_CONFIGURATIONS))
    .flatMap((entry) => failClosedWebhooks(entry.object()));
  return differingPairs(comparison).flatMap((pair) => {
    const risks = (kind: Risk['kind'], reasons: readonly string[]): Risk[] =>
      reasons.map((reason) => ({ kind, object: describeRef(pair.after), reason }));
    return [
      ...risks('privileged-pod', newPrivileges(pair)),
      ...risks('fail-closed-webhook', [...newWebhooks(pair, known), ...newConversion(pair)]),
    ];
  });
}

function newPrivileges({ before, after }: Pair): string[] {
  if (phaseOf(after) !== 'workloads') return [];
  const had = before ? privilegesOf(before.object()) : [];
  const gained = privilegesOf(after.object()).filter((privilege) => !had.includes(privilege));
  return gained.length === 0 ? [] : [`Its Pods are newly privileged: ${gained.join(', ')}.`];
}

function privilegesOf(workload: KubeObject): string[] {
  const pod = podSpecOf(workload);
  const ofContainer = (container: JsonObject): string[] => {
    const setting = (name: string): unknown =>
      at(container, 'securityContext', name) ?? at(pod, 'securityContext', name);
    return [
      ...['privileged', 'allowPrivilegeEscalation'].filter((name) => setting(name) === true),
      ...(setting('runAsUser') === 0 ? ['user 0'] : []),
      ...stringsAt(container, 'securityContext', 'capabilities', 'add').map((name) => `capability ${name}`),
      ...(objectsAt(container, 'ports').some((port) => port['hostPort']) ? ['hostPort'] : []),
    ];
  };
  const hostPaths = objectsAt(pod, 'volumes').flatMap((volume) => stringAt(volume, 'hostPath', 'path') ?? []);
  return unique([
    ...containersOf(pod).flatMap(ofContainer),
    ...['hostNetwork', 'hostPID', 'hostIPC'].filter((name) => at(pod, name) === true),
    ...hostPaths.map((path) => `hostPath ${path}`),
  ]);
}

type Webhook = { readonly id: string; readonly name: string; readonly resources: readonly string[] };

function failClosedWebhooks(configuration: KubeObject): Webhook[] {
  const defaultPolicy = configuration.apiVersion.endsWith('/v1beta1') ? 'Ignore' : 'Fail';
  return objectsAt(configuration, 'webhooks')
    .filter((webhook) => (webhook['failurePolicy'] ?? defaultPolicy) === 'Fail')
    .map((webhook) => {
      const name = stringAt(webhook, 'name') ?? '';
      const resources = objectsAt(webhook, 'rules').flatMap((rule) =>
        stringsAt(rule, 'apiGroups').flatMap((group) =>
          stringsAt(rule, 'resources').map((resource) => (group ? `${resource}.${group}` : resource)),
        ),
      );
      return { id: `${configuration.kind} ${name}`, name, resources };
    });
}

function newWebhooks({ after }: Pair, known: readonly Webhook[]): string[] {
  if (!isKind(after, ...WEBHOOK_CONFIGURATIONS)) return [];
  return failClosedWebhooks(after.object()).flatMap(({ id, name, resources }) => {
    const guarded = known.filter((other) => other.id === id).flatMap((other) => other.resources);
    const added = unique(resources).filter((resource) => !guarded.includes(resource));
    if (added.length === 0) return [];
    return [`The webhook ${name} newly fails closed: while it is down, it blocks ${summarize(added)}.`];
  });
}

function newConversion({ before, after }: Pair): string[] {
  if (!before || !isKind(after, CRD)) return [];
  const [was, now] = [before, after].map((entry) => stringAt(entry.object(), 'spec', 'conversion', 'strategy'));
  if (now !== 'Webhook' || was === now) return [];
  return ['A new conversion webhook fails closed: while it is down, resources cannot be read in another version.'];
}
