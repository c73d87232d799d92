import type { Logger } from 'pino';
import { EVENT } from '../../core/kube/kinds.ts';
import { describeRef } from '../../core/kube/object.ts';
import { messageOf } from '../../core/problems.ts';
import type { InstallationStatus } from '../../core/generated/installation.ts';
import type { Result } from '../apply/apply.ts';
import type { Client } from '../kube/client.ts';
import { installationRef, type Installation } from '../model/installation.ts';
import { findCondition, isTrue } from '../status/conditions.ts';

/** An install writes hundreds of objects. Events are kept for what nobody asked for. */
const NOTABLE = { repair: 'Repaired', adopt: 'Adopted', prune: 'Pruned' } as Record<string, string | undefined>;
const EVENTS_PER_MINUTE = 60;

/** Tells people what the controller does: everything in the log, and the turning points as Events. */
export class EventRecorder {
  readonly #client: Client;
  readonly #log: Logger;
  #installation: Installation | undefined;
  #budget = { minute: 0, left: 0 };

  constructor(client: Client, log: Logger) {
    this.#client = client;
    this.#log = log;
  }

  step({ step, failure, isRecreated }: Result): void {
    const fields = { ...step.ref, operator: step.operator, stage: step.stage, action: step.action };
    if (failure) {
      this.#log.warn(fields, failure.message);
      if (failure.isPermanent) this.#emit('Warning', failure.reason, failure.message);
      return;
    }
    const reason = isRecreated ? 'Recreated' : NOTABLE[step.action];
    this.#log.info(fields, `${isRecreated ? 'recreate' : step.action} ${describeRef(step.ref)}`);
    if (reason) this.#emit('Normal', reason, `${reason} ${describeRef(step.ref)}`);
  }

  status(status: InstallationStatus, installation: Installation): void {
    this.#installation = installation;
    for (const type of ['Ready', 'SecretsInSync']) {
      const [was, now] = [installation.status, status].map(({ conditions }) => findCondition(conditions, type));
      if (!now || (now.message === was?.message && now.reason === was.reason)) continue;
      const isBad = type === 'Ready' && (isTrue(status.conditions, 'Stalled') || now.reason === 'StillWaiting');
      this.#log[isBad ? 'warn' : 'info']({ condition: type, status: now.status, reason: now.reason }, now.message);
      if (now.reason !== was?.reason) this.#emit(isBad ? 'Warning' : 'Normal', now.reason, now.message);
    }
  }

  #emit(type: 'Normal' | 'Warning', reason: string, message: string): void {
    const minute = Math.floor(Date.now() / 60_000);
    if (minute !== this.#budget.minute) this.#budget = { minute, left: EVENTS_PER_MINUTE };
    if (!this.#installation || this.#budget.left-- <= 0) return;
    const { name, uid } = this.#installation;
    const time = new Date().toISOString();
    const event = {
      metadata: { generateName: `${name}-` },
      involvedObject: { ...installationRef(name), uid },
      source: { component: 'bindata' },
      type,
      reason,
      message: message.slice(0, 1024),
      count: 1,
      firstTimestamp: time,
      lastTimestamp: time,
    };
    // Kubernetes keeps the Events of a cluster-scoped object in the default namespace.
    this.#client
      .create({ ...EVENT, namespace: 'default' }, event, { attempts: 1 })
      .catch((error: unknown) => this.#log.debug(`no Event recorded: ${messageOf(error)}`));
  }
}
