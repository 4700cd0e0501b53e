# The routines that are copied into every process of a run. `Routine` in runtime.rs says what each does.
# They keep all registers but the flags, except where they stand for a function.
.pushsection .rodata
.balign {routine_bytes}
.globl fpverify_routines
.hidden fpverify_routines
fpverify_routines:

# SystemCall
    syscall
    ud2

# Software
.balign {routine_bytes}
    int3
    ret

# Observe
.balign {routine_bytes}
    push rbp
    lea rbp, [rsp + 16]
    push rax
    push rcx
    push rdx
    push rsi
    push rdi
    push r8
    push r9
    sub rsp, 40                                 # the record
    xor esi, esi                                # the lane
.Llane:
    mov eax, [rbp + {site}]
    mov [rsp], eax
    mov [rsp + 4], esi
    xor edi, edi                                # 0 to 2 are the operands, and 3 is the result
    xor r8d, r8d                                # the classes of the operands
.Lvalue:
    movzx ecx, byte ptr [rbp + {shape} + 1]
    cmp edi, 3
    jne .Lload
    movzx ecx, byte ptr [rbp + {shape} + 2]
.Lload:
    mov eax, ecx
    imul eax, esi
    imul edx, edi, 32
    add eax, edx
    mov rax, [rbp + rax + {operands}]
    mov [rsp + 8*rdi + 8], rax
    movabs rdx, 0xffe0000000000000              # infinity, without its sign bit
    movabs r9, 0x0020000000000000               # the least normal number, likewise
    cmp ecx, 8
    je .Lclassify
    shl rax, 32
    shl rdx, 3
    shl r9, 3
.Lclassify:
    xor ecx, ecx                                # 1 is subnormal, 2 infinite, and 4 NaN
    add rax, rax
    jz .Lclassified
    mov cl, 1
    cmp rax, r9
    jb .Lclassified
    mov cl, 2
    cmp rax, rdx
    je .Lclassified
    mov cl, 4
    ja .Lclassified
    xor ecx, ecx
.Lclassified:
    cmp edi, 3
    je .Lfilter
    or r8d, ecx
    inc edi
    jmp .Lvalue
.Lfilter:
    mov eax, [rsp]
    shl rax, 5
    or r8d, gs:[rax + {cells} + 8]
    andn ecx, r8d, ecx
    or gs:[rax + {cells} + 8], ecx
    or cl, byte ptr [{logs_all}]
    jz .Lnext
    mov rdx, qword ptr [{journal}]
    mov eax, 1
    lock xadd [rdx], rax
    cmp rax, [rdx + 8]
    jb .Lappend
    mov byte ptr [{logs_all}], 0
    mov ecx, 56
.Lmask:
    mov rdi, [rcx + {ordinary} + 64]
    mov [rcx + {ordinary}], rdi
    sub ecx, 8
    jns .Lmask
.Lappend:
    cmp rax, [rdx + 16]
    jae .Lnext
    imul rax, rax, 40
    add rdx, rax
    mov ecx, 32
.Lword:
    mov rdi, [rsp + rcx]
    mov [rdx + rcx + {records}], rdi
    sub ecx, 8
    jns .Lword
.Lnext:
    inc esi
    cmp sil, [rbp + {shape}]
    jb .Llane
    add rsp, 40
    pop r9
    pop r8
    pop rdi
    pop rsi
    pop rdx
    pop rcx
    pop rax
    pop rbp
    ret

# Dispatch
.org fpverify_routines + 3 * {routine_bytes}
    mov r10, r11
    shl r10, 48
    xor r10, [rsp]
    xor eax, eax
    crc32 rax, r10
.Lcall:
    and eax, {call_slots} - 1
    cmp r10, [8*rax + {call_keys}]
    jne .Lother_call
    jmp [8*rax + {call_stubs}]
.Lother_call:
    cmp qword ptr [8*rax + {call_keys}], 0
    je .Lnew_call
    inc eax
    jmp .Lcall
.Lnew_call:
    int3

# Stack
.balign {routine_bytes}
    push rax
    push rcx
    push rdx
    push rsi
    push rdi
    lea rdx, [rsp + 48]
    mov ecx, [rdx + {site}]
    crc32 rcx, rdx
.Lentry:
    and ecx, {stack_slots} - 1
    imul esi, ecx, {stack_bytes}
    add esi, {stacks}
    mov rax, gs:[rsi + 8]
    test rax, rax
    jz .Lnew_stack
    inc ecx
    cmp rax, rdx
    jne .Lentry
    mov eax, [rdx + {site}]
    cmp eax, gs:[rsi]
    jne .Lentry
    mov edi, esi
.Lframe:
    add edi, 16
    mov rax, gs:[rdi]
    test rax, rax
    jz .Lknown_stack
    mov rax, [rax]
    cmp rax, gs:[rdi + 8]
    je .Lframe
    jmp .Lentry
.Lnew_stack:
    int3
.Lknown_stack:
    mov al, gs:[rsi + 4]
    mov byte ptr gs:[{active}], al
    pop rdi
    pop rsi
    pop rdx
    pop rcx
    pop rax
    ret

# Time
.balign {routine_bytes}
    mov r8, rdi
    xor edi, edi                                # CLOCK_REALTIME
    lea rsi, [rsp - 16]
    mov eax, 228                                # clock_gettime
    syscall
    mov rax, [rsi]
    mov rcx, [rsi + 8]
    add rax, qword ptr [{time_shift}]
    add rcx, qword ptr [{time_shift} + 8]
    cmp rcx, 1000000000
    sbb rax, -1
    test r8, r8
    jz .Lno_copy
    mov [r8], rax
.Lno_copy:
    ret

.balign {routine_bytes}
.popsection
