import type { JsonObject } from '../../core/json/json.ts';
import { describeField } from '../../core/kube/field-sets.ts';
import { describePermission } from '../../core/kube/rbac.ts';
import { counted, summarize } from '../../core/lists.ts';
import { ALLOW_DELETE, KEEP_UNTIL_SYNCED } from '../../core/names.ts';
import type { Resources } from '../model/findings.ts';
import { isRecordStep, type RecordStep, type Step, type StepOf } from '../model/step.ts';

/** What a step does to its object, in an administrator's words, and the same as data. */
export type Description = { readonly description: string; readonly details?: JsonObject };

function describeResources({ kind, count }: Resources): string {
  if (count === undefined) return `every ${kind}`;
  // Only the CRD knows the plural of a kind such as Policy or Ingress.
  return /(s|x|y|ch|sh)$/.test(kind) ? counted(count, `${kind} resource`) : counted(count, kind);
}

function describeRewrite({ droppedVersions, resources }: StepOf<'rewriteManagedFields'>): Description {
  const where = resources ? `the managedFields of ${describeResources(resources)}` : 'its managedFields';
  return {
    description: `takes ${droppedVersions.join(', ')} out of ${where}`,
    details: { droppedVersions: [...droppedVersions], resources },
  };
}

function describeResets(step: StepOf<'takeFields'>): Description {
  const [taking, paths] = [describeTaking(step), (step.resets ?? []).map(describeField)];
  if (paths.length === 0) return taking;
  const resetting = `has the write reset ${summarize(paths)}`;
  const isAll = step.managers.length === 0 && !step.dropsOwners;
  return {
    description: isAll ? resetting : `${taking.description}, and ${resetting}`,
    details: { ...taking.details, resets: paths },
  };
}

function describeTaking({ managers, dropsOwners, keptKeys, ignored }: StepOf<'takeFields'>): Description {
  if (ignored && managers.length === 0 && !dropsOwners) {
    return { description: `gives away ${summarize(ignored)}`, details: { ignored: [...ignored] } };
  }
  const except = keptKeys.length > 0 ? ` except the values of ${summarize(keptKeys)}` : '';
  const taking = `takes over the fields set by ${summarize(managers) || 'other field managers'}${except}`;
  return {
    description: dropsOwners ? `${taking}, and removes its owners and OLM's labels` : taking,
    details: { managers: [...managers], dropsOwners, keptKeys: [...keptKeys] },
  };
}

function describeCrdDeletion({ count }: StepOf<'deleteCrd'>): Description {
  if (count === undefined) return { description: 'deletes it, and every resource of its kind' };
  return { description: `deletes it, and ${counted(count, 'resource')} of its kind`, details: { count } };
}

function describeGeneration({ keys }: StepOf<'generateValues'>): Description {
  const description = keys.length > 0 ? `makes up ${summarize(keys)}` : 'keeps its made-up values';
  return { description, details: { keys: [...keys] } };
}

export function describeStep(step: Step): Description {
  if (isRecordStep(step)) return describeRecordStep(step);
  switch (step.action) {
    case 'create':
    case 'update':
    case 'repair':
    case 'adopt':
      return { description: `${step.action}s it` };
    case 'recreate':
      return {
        description: 'deletes it and creates it again',
        details: { immutableFields: [...step.immutableFields] },
      };
    case 'prune':
    case 'delete':
      return { description: 'deletes it' };
    case 'deleteCrd':
      return describeCrdDeletion(step);
    case 'allowDeletion':
      return { description: `annotates it ${ALLOW_DELETE}=true` };
    case 'removeOwner':
      return { description: 'takes the Installation out of its owners' };
    case 'migrateStorage': {
      const { from, to, resources } = step;
      const description = `rewrites ${describeResources(resources)} from ${from.join(', ')} to ${to}`;
      return { description, details: { from: [...from], to, resources } };
    }
    case 'rewriteManagedFields':
      return describeRewrite(step);
    case 'generateValues':
      return describeGeneration(step);
    case 'removeConversion':
      return { description: 'switches its conversion webhook off' };
    case 'removeFields':
      return { description: `removes ${step.paths.join(', ')}`, details: { paths: [...step.paths] } };
    case 'takeFields':
      return describeResets(step);
    case 'addFinalizer':
      return { description: `adds the finalizer ${KEEP_UNTIL_SYNCED}` };
    case 'removeFinalizer':
      return { description: `removes the finalizer ${KEEP_UNTIL_SYNCED}` };
  }
}

function describeRecordStep(step: RecordStep): Description {
  switch (step.action) {
    case 'grant': {
      const permissions = step.role.permissions.map(describePermission);
      return {
        description: `grants the controller ${counted(permissions.length, 'permission')}`,
        details: { permissions },
      };
    }
    case 'revoke':
      return { description: 'takes permissions from the controller' };
    case 'setUp':
    case 'createInstallation':
      return { description: 'sets it up' };
    case 'patchInstallation':
    case 'patchRollout':
      return {
        description: step.isMark ? 'marks it for backups' : 'changes its settings',
        details: { patch: step.body },
      };
    case 'storeRevision': {
      const { version, digest } = step.payload.index;
      return { description: `stores part ${step.part + 1} of version ${version}`, details: { digest } };
    }
    case 'recordProgress':
      return { description: 'writes its status', details: { reachedStage: step.reachedStage } };
    case 'saveInventory':
      return { description: 'saves the inventory' };
    case 'dropRevision':
    case 'dropInventory':
    case 'deleteInstallation':
      return { description: 'deletes the record' };
  }
}
