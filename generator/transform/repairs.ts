import { placeIn } from '../../core/crd/paths.ts';
import { at, equal, isObject, numberAt, stringAt, type Json, type Path } from '../../core/json/json.ts';
import { jsonPatch } from '../../core/json/patch.ts';
import { SERVICE } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { SCHEMA_RELEASE, type SchemaFault } from '../../core/kube/schemas.ts';
import { groupBy } from '../../core/lists.ts';
import type { Problem } from '../../core/problems.ts';
import { describeObject, mapObjects, type Manifest, type Transform, type TransformContext } from '../model/manifest.ts';
import { selects } from './calls.ts';
import { checkedFaultsOf, howToPass, mayUseNewerFields } from './schemas.ts';

/** The name of a container's port that has given way to another entry for its number. */
type LostPort = { readonly name: string; readonly number: number };

/** The faulty field is removed, or moved to `renamed`. The message goes on from the name of the object. */
type Repair = Problem & { readonly renamed?: string; readonly lostPort?: LostPort };
type Planned = { readonly path: Path; readonly repair: Repair };

const pointerTo = (path: Path): string =>
  path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** OLM reads a bundle into Go's types, which ignores the case of a name and drops what it does not know. */
function asOlmReads({ path, known }: SchemaFault & { is: 'unknown' }, object: KubeObject): Repair {
  const meant = known.find((name) => name.toLowerCase() === String(path.at(-1)).toLowerCase());
  if (meant !== undefined && at(object, ...path.slice(0, -1), meant) === undefined) {
    const remedy = 'OLM reads it so too. Correct it with a patch to silence this.';
    return { renamed: meant, message: `has ${placeIn(path)}, which is read as ${meant}`, remedy };
  }
  return {
    message: `loses the field ${placeIn(path)}, which Kubernetes ${SCHEMA_RELEASE} does not know`,
    remedy: `OLM drops it too. Remove it with a patch to silence this. To keep it for a newer Kubernetes, ${howToPass(path)}.`,
  };
}

/** A plain create takes these, but server-side apply tells the items of such a list apart by their keys. */
function withoutRepeat({ path, key, first }: SchemaFault & { is: 'repeated' }, object: KubeObject): Repair | undefined {
  const list = path.slice(0, -1);
  const [kept, repeat] = [at(object, ...list, first), at(object, ...path)];
  const message = `has ${key} twice in ${placeIn(list)}, and loses the second`;
  const remedy = 'Server-side apply would refuse it, and it adds nothing. Remove it with a patch to silence this.';
  if (equal(kept, repeat) || list.at(-1) === 'x-kubernetes-validations') return { message, remedy };
  const [name, number] = [stringAt(repeat, 'name'), numberAt(repeat, 'containerPort')];
  const isSameOnHost = ['hostPort', 'hostIP'].every(
    (field) => at(repeat, field) === undefined || equal(at(kept, field), at(repeat, field)),
  );
  if (number === undefined || !isSameOnHost) return undefined;
  if (name === undefined) return { message, remedy };
  return {
    message,
    remedy: `Its probes and Services now use ${number} in place of the name "${name}". Patch whatever else uses that name.`,
    lostPort: { name, number },
  };
}

function repairOf(fault: SchemaFault, manifest: Manifest, context: TransformContext): Repair | undefined {
  if (fault.is === 'repeated') return withoutRepeat(fault, manifest.object);
  if (fault.is !== 'unknown' || context.format !== 'bundle' || manifest.isResource) return undefined;
  // What is not in the bundle's files comes from a patch, and is a mistake to report.
  if (mayUseNewerFields(context) || !context.locate(manifest, fault.path)) return undefined;
  return asOlmReads(fault, manifest.object);
}

/** Writes the number wherever one of these fields names the port. */
function withPortNumber<T extends Json>(value: T, field: 'port' | 'targetPort', port: LostPort): T {
  if (Array.isArray(value)) return value.map((item) => withPortNumber(item, field, port)) as T;
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]): [string, Json | undefined] => {
    if (item === undefined || key === 'metadata') return [key, item];
    return [key, key === field && item === port.name ? port.number : withPortNumber(item, field, port)];
  });
  return Object.fromEntries(entries) as T;
}

function applied(object: KubeObject, { path, repair: { renamed, lostPort } }: Planned): KubeObject {
  const [from, container] = [pointerTo(path), path.slice(0, -2)];
  const operations: Json[] = [
    ...(lostPort
      ? [
          {
            op: 'replace',
            path: pointerTo(container),
            value: withPortNumber(at(object, ...container) ?? {}, 'port', lostPort),
          },
        ]
      : []),
    renamed ? { op: 'move', from, path: pointerTo([...path.slice(0, -1), renamed]) } : { op: 'remove', path: from },
  ];
  return jsonPatch(object, operations) as KubeObject;
}

/** Removing an item moves the later ones, so that waits for a round of its own. */
function nextRepairs(manifest: Manifest, context: TransformContext): Planned[] {
  const planned = checkedFaultsOf(manifest, context).flatMap((fault) => {
    const repair = repairOf(fault, manifest, context);
    return repair ? { path: fault.path, repair } : [];
  });
  const ofFields = planned.filter(({ path }) => typeof path.at(-1) === 'string');
  return ofFields.length > 0 ? ofFields : planned.slice(0, 1);
}

function repaired(original: Manifest, context: TransformContext, onLost: (port: LostPort) => void): Manifest {
  let manifest = original;
  for (let round = nextRepairs(manifest, context); round.length > 0; round = nextRepairs(manifest, context)) {
    for (const [first, ...others] of groupBy(round, ({ path }) => path.at(-1)).values()) {
      if (!first) continue;
      const { message, remedy, lostPort } = first.repair;
      const more = others.length > 0 ? ` (and ${others.length} more of that name)` : '';
      const place = context.locate(manifest, first.path) ?? manifest.origin;
      context.warn({ ...place, message: `${describeObject(manifest.object)} ${message}${more}`, remedy });
      if (lostPort) onLost(lostPort);
    }
    manifest = { ...manifest, object: round.reduce(applied, manifest.object) };
  }
  return manifest;
}

/** Makes fit for server-side apply what OLM, or a plain create, would have installed. */
export const repairForApply: Transform = (manifests, context) => {
  const lost: [workload: KubeObject, port: LostPort][] = [];
  const fitting = manifests.map((one) => repaired(one, context, (port) => lost.push([one.object, port])));
  return lost.reduce(
    (all, [workload, port]) =>
      mapObjects(all, (object) =>
        isKind(object, SERVICE) && selects(object, workload) ? withPortNumber(object, 'targetPort', port) : object,
      ),
    fitting,
  );
};
