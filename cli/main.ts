import { Command, CommanderError } from 'commander';
import { codeOf, InputError, messageOf, ProblemError } from '../core/problems.ts';
import { PROGRAM_VERSION } from '../core/version.ts';
import { addClusterCommands } from './cluster/commands.ts';
import { addCompletionCommand } from './completion.ts';
import { addGenerateCommand } from './generate.ts';
import { addImagesCommand } from './images.ts';
import { addInitCommand } from './init.ts';
import { printProblems, writeStdout } from './output.ts';
import { addPublishCommands } from './publish.ts';
import { addReportCommand } from './report.ts';

const program = new Command('bindata')
  .description('ship many Kubernetes operators as one product')
  .version(PROGRAM_VERSION)
  // After a command, --version is that command's flag or a mistake, and never a reason to do nothing.
  .enablePositionalOptions()
  .showHelpAfterError('Add --help for usage.')
  .configureOutput({ writeOut: writeStdout })
  .exitOverride();

// Each command imports its work only when it runs, so none pays for the others at start-up.
for (const add of [
  addInitCommand,
  addGenerateCommand,
  addReportCommand,
  addImagesCommand,
  addPublishCommands,
  addClusterCommands,
  addCompletionCommand,
]) {
  add(program);
}

// Lost output never cuts work short: the command runs to its end, so that it leaves nothing half done.
process.stdout
  .on('error', () => {})
  .once('error', (error) => {
    // A reader such as `head` closes the pipe once it has all that it wants.
    if (codeOf(error) === 'EPIPE') return;
    const { problems, exitCode } = new InputError({
      message: `cannot write to standard output: ${messageOf(error)}`,
      remedy: 'The output is incomplete. Free some space or send it elsewhere, and run the command again.',
    });
    printProblems('error', problems);
    // Exit code 1 is an answer, such as "there are changes", and a script would go on to read the output.
    process.once('exit', (code) => (process.exitCode = Math.max(code, exitCode)));
  });
// Only progress and messages go there, and there is nowhere left to report that they are lost.
process.stderr.on('error', () => {});

program.hook('preAction', (_program, command) => {
  // A watch does nothing but print, and has no end of its own.
  if (command.getOptionValue('watch') === true) process.stdout.once('error', () => process.exit());
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else if (error instanceof ProblemError) {
    printProblems('error', error.problems);
    process.exitCode = error.exitCode;
  } else {
    throw error;
  }
}
