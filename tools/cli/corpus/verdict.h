/* What becomes of an input and of the record under its id. It is a pure function of the facts. */
#ifndef MELS_CLI_VERDICT_H
#define MELS_CLI_VERDICT_H

typedef enum cli_input_state {
    CLI_INPUT_NONE,    /* this run has no input of that id */
    CLI_INPUT_BAD,     /* a bad row, or one of several with the same id */
    CLI_INPUT_MISSING, /* it is named, but cannot be reached */
    CLI_INPUT_THERE
} cli_input_state;

typedef enum cli_record_state {
    CLI_RECORD_NONE, /* or it has other settings */
    CLI_RECORD_FAILURE,
    CLI_RECORD_CURRENT,
    CLI_RECORD_STALE,     /* the audio has changed, or is a pipe */
    CLI_RECORD_OF_ANOTHER /* of another file, which still exists */
} cli_record_state;

/* The file that a record names. */
typedef enum cli_output_state {
    CLI_OUTPUT_NONE,
    CLI_OUTPUT_WHOLE,
    CLI_OUTPUT_DAMAGED, /* ours, but torn or altered */
    CLI_OUTPUT_FOREIGN  /* something else has taken its place */
} cli_output_state;

typedef struct cli_facts {
    cli_input_state input;
    cli_record_state record;
    cli_output_state output;
    int redo;        /* --force or --redo-before applies, or a shard's bad samples are to be tried again */
    int may_rebind;  /* the id may pass to another file: it was given in so many words, or with --overwrite */
    int source_left; /* the record's audio is no longer part of the corpus */
    int prunes;      /* --prune */
} cli_facts;

typedef enum cli_action {
    CLI_NO_ACTION,
    CLI_SKIP,
    CLI_CONVERT,
    CLI_KEEP,   /* report that the audio is out of reach; its features may be all that is left of it */
    CLI_REFUSE, /* report that the output belongs to another file */
    CLI_REPORT  /* what was wrong with the input from the start */
} cli_action;

typedef enum cli_record_fate {
    CLI_FORGET, /* and leave any file alone */
    CLI_CARRY,  /* into the new manifest */
    CLI_DROP,   /* from the manifest; the output stays, and is remembered as ours */
    CLI_REMOVE, /* the output, whether or not a new one is made */
    CLI_RENEW   /* remove the output once a new one is made, and otherwise carry it */
} cli_record_fate;

typedef struct cli_verdict {
    cli_action action;
    cli_record_fate fate;
} cli_verdict;

cli_verdict mels_cli_decide(cli_facts facts);

#endif
