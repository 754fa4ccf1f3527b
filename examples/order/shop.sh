# Stands in for the services that order.ml calls.
#
# A task gets its arguments as JSON on standard input, and answers with JSON on standard output. Any exit status but 0
# is a failure, and 65 is one that no retry would mend. TARRY_TASK_KEY is the same each time that one call is
# delivered, so a real service would use it to do the work only once.

arguments=$(cat)
reference=$(printf '%s' "$TARRY_TASK_KEY" | cut -c 1-6)

case $TARRY_TASK_NAME in
reserve) # ["kettle",2]: the price of them all
    count=${arguments##*,}
    echo $((${count%]} * 2450))
    ;;
charge) # The bank is busy the first time.
    if [ "$TARRY_TASK_ATTEMPT" = 1 ]; then
        echo "the bank is busy" >&2
        exit 1
    fi
    echo "\"R-$reference\""
    ;;
ship) # Order a piano to see the charge and the reservation undone.
    case $arguments in '["piano",'*)
        echo "no carrier takes pianos" >&2
        exit 65
        ;;
    esac
    echo "{\"tracking\": \"T-$reference\", \"carrier\": \"Pigeon Post\"}"
    ;;
release | refund | notify) ;; # No output means null, which is unit.
*)
    echo "the shop has no $TARRY_TASK_NAME" >&2
    exit 65
    ;;
esac
