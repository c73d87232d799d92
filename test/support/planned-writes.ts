import { expect } from 'vitest';
import type { Write } from './cluster.ts';

/**
 * The requests that each action stands for, on the step's own object. They are written down here and not taken from
 * the controller, so that a new action fails the comparison until someone says what it sends.
 */
const REQUESTS: Record<string, string[]> = {
  create: ['apply'],
  update: ['apply'],
  repair: ['apply'],
  adopt: ['apply'],
  recreate: ['delete', 'apply'],
  prune: ['delete'],
  migrateStorage: ['patch', 'patch status'],
  rewriteManagedFields: ['patch'],
  removeConversion: ['patch'],
  generateValues: ['apply'],
  removeFields: ['patch'],
  takeFields: ['patch'],
  addFinalizer: ['patch'],
  removeFinalizer: ['patch'],
  delete: ['delete'],
  deleteCrd: ['delete'],
  allowDeletion: ['patch'],
  removeOwner: ['patch'],
  setUp: ['apply'],
  createInstallation: ['apply'],
  patchInstallation: ['patch'],
  patchRollout: ['patch'],
  deleteInstallation: ['delete'],
  storeRevision: ['apply'],
  dropRevision: ['delete'],
  saveInventory: ['apply'],
  dropInventory: ['delete'],
  revoke: ['delete'],
  recordProgress: [],
};

type Requests = Record<string, string[]>;

const resourceOf = ({ apiVersion, kind }: any) =>
  `${kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s.${apiVersion.includes('/') ? apiVersion.split('/')[0] : ''}`;
const resourceIn = ({ resource, group }: Write) => `${resource}.${group}`;
const objectOf = (step: any) => `${resourceOf(step)} ${step.namespace ?? ''}/${step.name}`;
const objectIn = (write: Write) => `${resourceIn(write)} ${write.namespace ?? ''}/${write.name}`;
const isInventory = (object: string) => /^secrets\. .*-bindata-inventory$/.test(object);

function requestIn({ verb, subresource, uri }: Write) {
  return [uri.includes('force=true') ? 'apply' : verb, subresource].filter(Boolean).join(' ');
}

function needsNoStep({ dryRun, resource, group, subresource }: Write) {
  return dryRun || ['leases', 'events'].includes(resource) || (group === 'bindata.dev' && subresource === 'status');
}

function requestsOf(step: any) {
  expect(Object.keys(REQUESTS)).toContain(step.action);
  return step.action === 'rewriteManagedFields' && step.resources ? [] : REQUESTS[step.action]!;
}

function byObject(requests: (readonly [string, string])[]) {
  const grouped: Requests = {};
  for (const [object, request] of requests) (grouped[object] ??= []).push(request);
  return grouped;
}

/** A step counts the resources that it rewrites and does not name them. Gives the writes that are none of those. */
function withoutRewrites(step: any, writes: Write[]) {
  const isRewrite = (write: Write) => resourceIn(write) === resourceOf(step.resources) && requestIn(write) === 'patch';
  const rewrites = byObject(writes.filter(isRewrite).map((write) => [objectIn(write), 'patch']));
  // A migration makes two rounds.
  const each = step.action === 'migrateStorage' ? ['patch', 'patch'] : ['patch'];
  expect(Object.values(rewrites), step.description).toEqual(Array(step.resources.count).fill(each));

  const crd = writes.findLastIndex((write) => objectIn(write) === objectOf(step));
  expect(writes.findLastIndex(isRewrite), 'the CRD is written last').toBeLessThan(crd);
  return writes.filter((write) => !isRewrite(write));
}

/** Expects each object to have had just the requests of its steps in `--format json`, in their order. */
export function expectAsPlanned(steps: any[], audited: Write[]) {
  const planned = byObject(steps.flatMap((step) => requestsOf(step).map((one) => [objectOf(step), one] as const)));
  // A patch that met another writer's has changed nothing, and is sent again.
  let writes = audited.filter((write) => !needsNoStep(write) && !(write.code === 409 && requestIn(write) === 'patch'));
  expect(writes.filter(({ code = 0 }) => code >= 300)).toEqual([]);
  for (const step of steps.filter(({ resources }) => resources)) writes = withoutRewrites(step, writes);

  const written = byObject(writes.map((write) => [objectIn(write), requestIn(write)]));
  // The plan is for all passes at once, and each pass saves the inventory.
  for (const object of Object.keys(written).filter(isInventory)) {
    const saves = planned[object]?.filter((request) => request === 'apply').length;
    if (saves) written[object] = written[object]!.filter((request, place) => request !== 'apply' || place < saves);
  }
  expect(written).toEqual(planned);
}
