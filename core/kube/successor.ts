/** How the successor of an object that is to be recreated can be tried in a dry run while that object still exists. */
import { at, withChanged, withValue, type JsonObject } from '../json/json.ts';
import { fields, mappings, text, texts } from '../json/view.ts';
import { unique } from '../lists.ts';
import { DRY_RUN_NAME } from '../names.ts';
import { IP_ADDRESS, JOB, PRIORITY_CLASS, SERVICE } from './kinds.ts';
import { isKind, type KubeObject, type ObjectRef } from './object.ts';

const serviceView = fields({ spec: fields({ clusterIP: text, clusterIPs: texts, ports: mappings }) });

/**
 * RBAC cannot limit a create by name, but it can limit an apply, which is a create where the name is free. The length
 * of a Job's name decides whether it may be indexed.
 */
export function dryRunRefOf(ref: ObjectRef): ObjectRef {
  const { apiVersion, kind, namespace, name } = ref;
  return { apiVersion, kind, namespace, name: isKind(ref, JOB) ? DRY_RUN_NAME.padEnd(name.length, 'x') : DRY_RUN_NAME };
}

/** The successor without what only one object may hold at a time, and the live one will give up as it goes. */
export function withoutWhatIsHeld(next: KubeObject, live: KubeObject): KubeObject {
  if (isKind(next, PRIORITY_CLASS) && live['globalDefault'] === true) return { ...next, globalDefault: undefined };
  if (!isKind(next, SERVICE)) return next;
  const held = [at(live, 'spec', 'healthCheckNodePort'), ...serviceView(live).spec.ports.map((it) => it['nodePort'])];
  const freed = (holder: JsonObject, key: string): JsonObject =>
    held.includes(holder[key]) ? withValue(holder, [key], undefined) : holder;
  const ports = serviceView(next).spec.ports.map((port) => freed(port, 'nodePort'));
  return withChanged(next, ['spec'], (spec) => ({ ...freed(spec, 'healthCheckNodePort'), ports }));
}

/** The objects by which the cluster allocates the addresses that a Service names. Their names are in canonical form. */
export function addressesOf(service: KubeObject): ObjectRef[] {
  const { clusterIP = '', clusterIPs } = serviceView(isKind(service, SERVICE) ? service : undefined).spec;
  const names = [clusterIP, ...clusterIPs].flatMap((address) => {
    if (/^\d+(\.\d+){3}$/.test(address)) return address;
    return URL.canParse(`http://[${address}]`) ? new URL(`http://[${address}]`).hostname.slice(1, -1) : [];
  });
  return unique(names).map((name) => ({ ...IP_ADDRESS, name }));
}
