import { describeRef } from '../../core/kube/object.ts';
import { isSuspended } from '../compare/overrides.ts';
import type { ObjectStatus } from '../model/change.ts';
import { untimed, type Health } from '../model/health.ts';
import type { Planning } from './turn.ts';

/** The object and its record stay as they are. */
export function unwritten(status: ObjectStatus, health: Health, { baseline }: Planning): ObjectStatus {
  return { ...status, health, change: undefined, record: baseline.records.get(status.identity) };
}

/** Nothing of a suspended operator is written or deleted. What it still needs holds up the stages after it. */
export function unlessSuspended(status: ObjectStatus, planning: Planning): ObjectStatus {
  const { operator, change, health, ref } = status;
  if (!isSuspended(planning.baseline.snapshot.installation.spec, operator) || status.isSuspended) return status;
  if (!change && (health.state === 'ready' || health.state === 'queued')) return status;
  const needs = change || health.state === 'ready' ? `${describeRef(ref)} waits for a write` : health.message;
  return {
    ...unwritten(status, untimed(`it is suspended, and ${needs}`), planning),
    hasFailed: false,
    isSuspended: true,
  };
}
